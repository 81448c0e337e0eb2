#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <opencv2/core/mat.hpp>

#include "client/batch/batch.h"

// The module mien._lib.native. python/mien/_lib/native.pyi describes what it offers.
namespace mien::python {

namespace py = pybind11;

void BindBatches(py::module_& module);
void BindFaces(py::module_& module);
void BindSession(py::module_& module);

// From the dictionary that mien/_options.py makes.
AnalysisRequest RequestOf(const py::dict& settings);

py::dict DescribeModel(const v1::ModelInfo& model);

// The picture with its results drawn on and beside it: its rows, its columns and its RGB bytes.
py::tuple Annotate(const Layout& layout, const cv::Mat3b& picture, const v1::FrameResult& result);

// The faces keep their frame's result alive.
using SharedResult = std::shared_ptr<v1::FrameResult>;
py::list FacesOf(const SharedResult& result);

}  // namespace mien::python
