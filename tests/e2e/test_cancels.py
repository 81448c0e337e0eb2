"""Run it against the asan preset with MIEN_TEST_BUILD=build-asan MIEN_TEST_STREAMS=10000."""

import io
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from support import wait_for
from training_faces import face


def test_streams_cancelled_at_random_leave_nothing_behind(serve, pb):
    server = serve("--max-streams 6")
    stub = server.stub()
    jpeg = io.BytesIO()
    face(True).resize((136, 136)).save(jpeg, "JPEG")
    picture = pb.Picture(encoded=jpeg.getvalue())

    def open_and_cancel(seed):
        rng = random.Random(seed)
        config = pb.AnalyzeRequest(config=pb.StreamConfig(live=rng.random() < 0.5))
        calls = [stub.Analyze(iter([config] + [pb.AnalyzeRequest(picture=picture)] * rng.randrange(4)))]
        if seed % 10 == 0:
            calls.append(stub.AnalyzeImage.future(pb.AnalyzeImageRequest(picture=picture)))
        if seed % 50 == 0:
            server.process.send_signal(signal.SIGHUP)
        time.sleep(rng.expovariate(100))
        for call in calls:
            call.cancel()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(open_and_cancel, range(int(os.environ.get("MIEN_TEST_STREAMS", 500)))))
    wait_for(lambda: server.metric("mien_streams") == server.metric("mien_held_bytes") == 0)
    assert server.metric('mien_calls_total{status="CANCELLED"}') > 0
    assert stub.AnalyzeImage(pb.AnalyzeImageRequest(picture=picture)).result.faces
    server.process.terminate()
    assert server.process.wait() == 0, server.log.read_text()[-5000:]
