"""Streams a webcam or a video file to mien-server and prints the AUs that are present.

Usage: stream.py SOURCE [HOST:PORT], where SOURCE is a file or a camera such as /dev/video0.
It needs grpcio, PyAV and the generated modules; docs/api.md has the commands.
"""

import sys
from collections.abc import Iterator

import av
import grpc
from mien.v1 import analysis_pb2 as pb
from mien.v1 import analysis_pb2_grpc as rpc


def requests(frames: Iterator[av.VideoFrame], live: bool) -> Iterator[pb.AnalyzeRequest]:
    yield pb.AnalyzeRequest(config=pb.StreamConfig(live=live))
    for number, frame in enumerate(frames, start=1):
        grey = frame.to_ndarray(format="gray")
        raw = pb.RawPixels(
            format=pb.PIXEL_FORMAT_GREY, width=frame.width, height=frame.height, data=grey.tobytes()
        )
        time_us = round(1e6 * (frame.time or 0))
        yield pb.AnalyzeRequest(picture=pb.Picture(id=number, timestamp_us=time_us, raw=raw))


def main(source: str, address: str = "127.0.0.1:50051") -> None:
    live = source.startswith("/dev/video")
    with av.open(source) as video, grpc.insecure_channel(address) as channel:
        service = rpc.AnalysisServiceStub(channel)
        for response in service.Analyze(requests(video.decode(video=0), live)):
            for result in response.results:
                if result.error:
                    print(f"frame {result.id}: {result.error}", file=sys.stderr)
                for face in result.faces:
                    present = [unit.number for unit in face.action_units if unit.present]
                    print(f"frame {result.id}, face {face.id}: AUs {present}")


if __name__ == "__main__":
    main(*sys.argv[1:])
