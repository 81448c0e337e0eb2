"""The gRPC contract, through a client generated from the .proto alone."""

import io
import json
import queue
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import grpc
import numpy as np
import pytest
from PIL import Image
from support import (ASTRONAUT, BUILD, DEFAULT_BUNDLE, HOPPER, ROOT, analyze, ffmpeg, mien, probabilities, run, table,
                     wait_for)


def config(pb, **fields):
    return pb.AnalyzeRequest(config=pb.StreamConfig(**fields))


def picture(pb, number=1, **fields):
    return pb.AnalyzeRequest(picture=pb.Picture(id=number, timestamp_us=round(1e6 * (number - 1) / 30), **fields))


def results_of(stub, requests):
    return [result for response in stub.Analyze(iter(requests)) for result in response.results]


def code_of(call):
    with pytest.raises(grpc.RpcError) as failure:
        call()
    return failure.value.code()


def open_stream(stub, pb, **options):
    requests = queue.SimpleQueue()
    requests.put(config(pb))
    responses = stub.Analyze(iter(requests.get, None), **options)
    return requests, responses, next(responses).info


def health(channel):
    return channel.unary_unary("/grpc.health.v1.Health/Check")(b"")


def list_services(channel, **options):
    call = channel.stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    return b"".join(call(iter([b"\x3a\x00"]), **options))


def test_streamed_frames_give_the_command_lines_numbers(serve, pb, clip):
    Path("frames").mkdir()
    ffmpeg("-i", clip, "-frames 30 frames/%02d.jpg")
    frames = [picture(pb, i + 1, encoded=path.read_bytes()) for i, path in enumerate(sorted(Path("frames").iterdir()))]
    results = results_of(serve().stub(), [config(pb), *frames])
    assert [(r.id, r.timestamp_us) for r in results] == [(f.picture.id, f.picture.timestamp_us) for f in frames]
    served = [[unit.probability for unit in result.faces[0].action_units] for result in results]
    assert np.abs(served - probabilities(analyze("frames --sequence 30"))).max() < 6e-6


def test_raw_pixels_and_single_pictures(serve, pb):
    stub = serve().stub()
    rgb = np.asarray(Image.open(ASTRONAUT).convert("RGB"))
    padded = np.pad(rgb[:, :, ::-1], ((0, 0), (0, 5), (0, 0)))
    pictures = [pb.Picture(encoded=ASTRONAUT.read_bytes()),
                pb.Picture(raw=pb.RawPixels(format=pb.PIXEL_FORMAT_RGB, width=512, height=512, data=rgb.tobytes())),
                pb.Picture(raw=pb.RawPixels(format=pb.PIXEL_FORMAT_BGR, width=512, height=512, stride=517 * 3, data=padded.tobytes()))]
    faces = [stub.AnalyzeImage(pb.AnalyzeImageRequest(picture=one)).result.faces[0] for one in pictures]
    assert faces[1] == faces[2] and faces[0].box.x == pytest.approx(faces[1].box.x, abs=0.5)
    unrelated = results_of(stub, [config(pb, unrelated_pictures=True), *(pb.AnalyzeRequest(picture=one) for one in pictures)])
    assert [result.faces[0] for result in unrelated] == faces


def test_an_8k_frame_is_within_the_limits(serve, pb):
    data = Image.open(HOPPER).resize((3686, 4320)).crop((0, 0, 7680, 4320)).tobytes()
    raw = pb.RawPixels(format=pb.PIXEL_FORMAT_RGB, width=7680, height=4320, data=data)
    assert results_of(serve().stub(), [config(pb), picture(pb, raw=raw)])[0].faces[0].success


def test_a_bad_frame_gets_its_own_error(serve, pb):
    good = HOPPER.read_bytes()
    small = io.BytesIO()
    Image.new("L", (8, 8)).save(small, "JPEG")
    at = small.getvalue().index(b"\xff\xc0") + 5
    bad = {"empty": b"", "cut short": good[:9000], "not a JPEG or PNG": b"hello",
           "60000x60000": small.getvalue()[:at] + b"\xea\x60" * 2 + small.getvalue()[at + 4:]}
    frames = [picture(pb, encoded=data) for damaged in bad.values() for data in (damaged, good)]
    server = serve()
    results = results_of(server.stub(), [config(pb), *frames])
    assert len(results) == 8 and server.metric("mien_frame_errors_total") == 4
    for cause, failed, following in zip(bad, results[::2], results[1::2]):
        assert cause in failed.error and not failed.faces and following.faces[0].success


def test_status_codes(serve, pb):
    stub = serve("--max-pixels 1000 --max-message-bytes 100000 --max-streams 1", env={"MIEN_IDLE_SECONDS": "1"}).stub()
    codes = grpc.StatusCode

    def image(data=b"", **options):
        return lambda: stub.AnalyzeImage(pb.AnalyzeImageRequest(picture=pb.Picture(encoded=data), options=pb.Options(**options)))

    assert code_of(image(model="../default")) == codes.NOT_FOUND
    assert code_of(image(action_units=[23])) == code_of(image(b"hello")) == codes.INVALID_ARGUMENT
    for past_a_limit in (image(HOPPER.read_bytes()), image(bytes(200000)), image(max_faces=33)):
        assert code_of(past_a_limit) == codes.RESOURCE_EXHAUSTED
    assert code_of(lambda: results_of(stub, [config(pb, video=pb.VideoFormat(codec=77))])) == codes.INVALID_ARGUMENT
    requests, responses, _ = open_stream(stub, pb)
    assert code_of(image()) == codes.UNAVAILABLE
    assert code_of(lambda: next(responses)) == codes.DEADLINE_EXCEEDED
    requests.put(None)


def test_models_are_reloaded_and_a_stream_keeps_its_own(serve, pb):
    Path("models").mkdir()
    shutil.copy(DEFAULT_BUNDLE, "models/default.mien")
    server = serve("--models models")
    requests, responses, info = open_stream(server.stub(), pb)
    Path("models/default.mien").write_bytes(DEFAULT_BUNDLE.read_bytes()[:5000])
    shutil.copy(DEFAULT_BUNDLE, "models/lab.mien")
    wait_for(lambda: "cut short" in server.log.read_text() and '"lab"' in server.log.read_text())
    listed = table(mien("models", server.flag))
    assert set(listed.model) == {"default", "lab"} and set(listed.checksum) == {info.model.checksum}
    assert listed.query("au == 'AU12'").name.iloc[0] == "Lip corner puller"
    loads = server.metric('mien_model_loads_total{outcome="loaded"}')
    Path("models/default.mien").unlink()
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "is gone" in server.log.read_text() and server.metric('mien_model_loads_total{outcome="loaded"}') > loads)
    requests.put(picture(pb, encoded=HOPPER.read_bytes()))
    assert next(responses).results[0].faces[0].success
    requests.put(None)


def test_a_damaged_bundle_or_a_taken_port_stops_the_start(serve):
    Path("bad.mien").write_bytes(DEFAULT_BUNDLE.read_bytes()[:-9] + b"123456789")
    assert "checksum" in run("mien-server", "--models bad.mien", code=1).stderr
    assert "checksum" in mien("analyze --model bad.mien", HOPPER, code=1).stderr
    assert "in use" in run("mien-server", "--listen", serve().address, code=1).stderr
    assert "--insecure" in run("mien-server", "--listen 0.0.0.0:0", code=2).stderr


def test_sigterm_tells_streams_to_reconnect(serve, pb):
    server = serve("--log-format json")
    requests, responses, _ = open_stream(server.stub(), pb)
    watch = server.channel.unary_stream("/grpc.health.v1.Health/Watch")(b"")
    assert next(watch) == b"\x08\x01" and server.get("/readyz") == server.get("/livez") == "ok\n"
    run("mien-server", f"--check-ready --metrics-listen 127.0.0.1:{server.http_port}")
    server.process.terminate()
    assert next(watch) == b"\x08\x02"
    assert code_of(lambda: next(responses)) == grpc.StatusCode.UNAVAILABLE
    assert server.process.wait() == 0
    requests.put(None)
    assert [line["stream"] for line in map(json.loads, open(server.log)) if "stream" in line] == [1, 1]


def test_tokens_guard_everything_but_health(serve, pb):
    Path("tokens").write_bytes(b"\xef\xbb\xbfsecret\r\n# staff\r\nother\r\n")
    server = serve("--token-file tokens")
    stub = server.stub()
    for token in (None, "Bearer wrong", "Bearer # staff", "secret"):
        sent = {"metadata": [("authorization", token)] if token else []}
        for call in (lambda: stub.ListModels(pb.ListModelsRequest(), **sent), lambda: stub.AnalyzeImage(pb.AnalyzeImageRequest(), **sent),
                     lambda: next(stub.Analyze(iter([config(pb)]), **sent))):
            assert code_of(call) == grpc.StatusCode.UNAUTHENTICATED
        assert code_of(lambda: list_services(server.channel, **sent)) == grpc.StatusCode.CANCELLED
    assert health(server.channel) == b"\x08\x01"
    assert b"mien.v1.AnalysisService" in list_services(server.channel, metadata=[("authorization", "Bearer other")])
    assert analyze(HOPPER, server.flag, "--token-file tokens").success[0] == 1
    assert "secret" not in server.log.read_text()


def test_mutual_tls(serve):
    for name in ("server", "client", "stranger"):
        subprocess.run(f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -days 1 "
                       f"-addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem".split(), check=True, capture_output=True)
    server = serve("--tls-cert server.pem --tls-key server.key --tls-client-ca client.pem")
    client = "--tls-cert client.pem --tls-key client.key"
    assert analyze(HOPPER, server.flag, "--tls-ca server.pem", client).success[0] == 1
    for flags in ("", "--tls-ca server.pem", f"--tls-ca stranger.pem {client}", "--tls-ca server.pem --tls-cert stranger.pem --tls-key stranger.key"):
        mien("models", server.flag, flags, code=1)


@pytest.mark.parametrize("send", ["packets", "jpeg", "raw"])
def test_bench_counts_what_the_server_did(serve, clip, send):
    server = serve()
    row = table(mien("bench", clip, server.flag, "--streams 3 --seconds 1.5 --stagger 0.1 --every-frame --send", send)).iloc[0]
    assert row.frames == server.metric("mien_frames_total") == server.metric("mien_faces_total") > 0
    assert row.errors == row.refused == 0 and server.metric('mien_calls_total{status="OK"}') == 3


def test_the_python_example(serve, generated, clip):
    lines = subprocess.check_output([sys.executable, ROOT / "examples/python/stream.py", clip, serve().address],
                                    env={"PYTHONPATH": generated}, text=True).splitlines()
    assert len(lines) == 90 and lines[-1].startswith("frame 90, face 0") and "12" in lines[-1]


def test_the_installed_programs_and_library(serve, tmp_path):
    for command in (["--install", BUILD, "--prefix", "usr"], ["-S", ROOT / "examples/cpp", "-B", "b", f"-DCMAKE_PREFIX_PATH={tmp_path}/usr"],
                    ["--build", "b"]):
        subprocess.run(["cmake", *command], check=True)
    assert float(subprocess.check_output(["b/smiles", serve().address, ASTRONAUT]).removeprefix(b"face 0:")) > 0.9
    assert run(tmp_path / "usr/bin/mien", "analyze", HOPPER, cwd="/").stdout == mien("analyze", HOPPER).stdout
