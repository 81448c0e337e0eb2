"""One client cannot spoil the server for the others."""

import io
import re
import signal
import socket
from pathlib import Path

import grpc
import pytest
from grpc import StatusCode
from PIL import Image
from relay import stalling_relay
from support import BIN, HOPPER, analyze, ffmpeg, mien, run, start_mien, wait_for
from test_deployment import running
from test_service import code_of, config, open_stream, picture, results_of

MIB = 1 << 20
METHODS = {"Analyze": "/mien.v1.AnalysisService/Analyze", "AnalyzeImage": "/mien.v1.AnalysisService/AnalyzeImage",
           "ListModels": "/mien.v1.AnalysisService/ListModels", "Check": "/grpc.health.v1.Health/Check",
           "Reflection": "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"}


def connect(address):
    return grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_retries", 0)])


def own_stub(server):
    from mien.v1.analysis_pb2_grpc import AnalysisServiceStub

    return AnalysisServiceStub(connect(server.address))


def photo(stub, pb):
    return stub.AnalyzeImage(pb.AnalyzeImageRequest(picture=pb.Picture(encoded=HOPPER.read_bytes()))).result


def begin_upload(channel, method):
    return channel.stream_stream(METHODS[method])(iter([bytes(40 * MIB)]))


@pytest.mark.parametrize("method", ["Analyze", "AnalyzeImage", "ListModels"])
def test_a_caller_is_authenticated_before_its_message_is_read(serve, method):
    Path("tokens").write_text("secret\n")
    server = serve("--token-file tokens")
    with stalling_relay("127.0.0.1", server.port, 4096) as address, connect(address) as channel:
        assert begin_upload(channel, method).code() == StatusCode.UNAUTHENTICATED


@pytest.mark.parametrize(("method", "code"), [
    ("Analyze", StatusCode.RESOURCE_EXHAUSTED), ("AnalyzeImage", StatusCode.RESOURCE_EXHAUSTED),
    ("ListModels", StatusCode.UNAVAILABLE), ("Check", StatusCode.UNAVAILABLE), ("Reflection", StatusCode.CANCELLED)])
def test_an_oversized_message_is_refused_before_it_is_whole(serve, method, code):
    server = serve("--max-message-bytes 1000000 --idle-seconds 600")
    with stalling_relay("127.0.0.1", server.port, 16 * MIB) as address, connect(address) as channel:
        assert begin_upload(channel, method).code() == code


@pytest.mark.parametrize("method", ["Analyze", "AnalyzeImage"])
def test_messages_in_transit_count_against_the_memory_limit(serve, pb, method):
    server = serve("--workers 1 --max-memory 192MiB --idle-seconds 600")
    assert 96 * MIB < server.metric("mien_room_bytes") < 128 * MIB
    with stalling_relay("127.0.0.1", server.port, 30 * MIB) as address, connect(address) as channel:
        first = begin_upload(channel, method)
        wait_for(lambda: server.metric("mien_held_bytes") > 29 * MIB)
        with stalling_relay("127.0.0.1", server.port, 30 * MIB) as address, connect(address) as other:
            second = begin_upload(other, method)
            assert second.code() == StatusCode.UNAVAILABLE and "for messages" in second.details()
        assert photo(own_stub(server), pb).faces and first.is_active()
    wait_for(lambda: server.metric("mien_held_bytes") == 0)


def test_a_decoders_reference_frames_count(serve):
    for references in (1, 16):
        ffmpeg(f"-f lavfi -i color=gray:1280x720 -frames:v 18 -preset ultrafast -refs {references}",
               f"-pix_fmt yuv444p10le {references}.mp4")
    server = serve("--workers 1 --max-total-pixels 2000000")
    assert len(analyze("1.mp4", server.flag)) == 18
    assert "--max-memory" in mien("analyze 16.mp4", server.flag, code=1).stderr
    assert "at least" in run("mien-server", "--max-memory 50MB", code=2).stderr


def test_small_messages_that_would_swell_are_refused(serve, pb):
    stub = serve().stub()
    second = pb.Ratio(numerator=1, denominator=1)
    for codec, unit in ((pb.CODEC_H264, b"\0\0\1\x09\x10"), (pb.CODEC_HEVC, b"\0\0\1\x46\x01\x10")):
        requests = [config(pb, video=pb.VideoFormat(codec=codec, time_base=second)),
                    pb.AnalyzeRequest(packet=pb.Packet(data=unit * 100_000))]
        assert code_of(lambda r=requests: results_of(stub, r)) == StatusCode.RESOURCE_EXHAUSTED
    many = pb.AnalyzeImageRequest(options=pb.Options(action_units=[1] * 200_000))
    assert code_of(lambda: stub.AnalyzeImage(many)) == StatusCode.RESOURCE_EXHAUSTED
    progressive = io.BytesIO()
    Image.new("RGB", (4000, 4000)).save(progressive, "JPEG", progressive=True, subsampling=0)
    small = serve("--workers 1 --max-memory 160MiB").stub()
    assert "--max-memory" in results_of(small, [config(pb), picture(pb, encoded=progressive.getvalue())])[0].error


def test_silent_streams_fill_the_server_but_lock_nobody_out(serve, pb):
    server = serve("--workers 1 --max-memory 128MiB")
    holder, held = own_stub(server), []
    with pytest.raises(grpc.RpcError, match="the server is full"):
        for _ in range(100):
            held.append(open_stream(holder, pb))
    probes = f"--metrics-listen 127.0.0.1:{server.http_port}"
    assert "the server is full" in run("mien-server", "--check-ready", probes, code=1).stderr
    run("mien-server", "--check-live", probes)
    check = connect(server.address).unary_unary(METHODS["Check"])
    wait_for(lambda: check(b"\x0a\x17mien.v1.AnalysisService") == b"\x08\x02")
    assert check(b"") == b"\x08\x01" and code_of(lambda: check(b"\x0a\x01x")) == StatusCode.NOT_FOUND

    assert photo(own_stub(server), pb).faces
    longest_silent = held[0][1]
    assert longest_silent.code() == StatusCode.UNAVAILABLE and "their share" in longest_silent.details()
    for requests, _, _ in held:
        requests.put(None)
    wait_for(lambda: server.metric("mien_streams") == 0)
    assert server.get("/readyz") == "ok\n"


@pytest.mark.parametrize("hang_up", [False, True])
def test_a_revoked_tokens_streams_end(serve, pb, hang_up):
    for name, tokens in (("tokens", "old\nkept\n"), ("old", "old"), ("new", "new")):
        Path(name).write_text(tokens)
    server = serve("--token-file tokens")
    stub = server.stub()
    (_, revoked, _), (requests, kept, _) = (
        open_stream(stub, pb, metadata=[("authorization", f"Bearer {token}")]) for token in ("old", "kept"))
    Path("tokens").write_text("new\nkept\n")
    if hang_up:
        server.process.send_signal(signal.SIGHUP)
    assert revoked.code() == StatusCode.UNAUTHENTICATED
    mien("models --token-file old", server.flag, code=1)
    mien("models --token-file new", server.flag)
    requests.put(picture(pb, encoded=HOPPER.read_bytes()))
    assert next(kept).results[0].faces
    requests.put(None)


def test_every_counter_is_there_from_the_start(serve):
    samples = dict(re.findall(r"^(mien_\S+) (\S+)$", serve().get("/metrics"), re.M))
    for name in ('mien_calls_total{status="UNAVAILABLE"}', 'mien_model_loads_total{outcome="refused"}',
                 'mien_credential_loads_total{outcome="refused"}', "mien_dropped_frames_total", "mien_live_load"):
        assert samples[name] == "0"


def test_the_client_stops_though_its_server_is_frozen(serve, long_clip):
    server = serve()
    client = start_mien("analyze", long_clip, server.flag, "-o out.csv")
    server.await_frames(10)
    server.process.send_signal(signal.SIGSTOP)
    client.terminate()
    # Left to itself, the connection would time out after 30 s.
    assert client.wait(timeout=25) != 0 and Path("out.csv.partial").exists()


@pytest.mark.parametrize("host", ["::1", "::ffff:127.0.0.1"])
def test_messages_in_transit_are_seen_on_ipv6_sockets(host):
    with socket.socket(socket.AF_INET6) as probe:
        try:
            probe.bind((host, 0))
        except OSError:
            pytest.skip("this machine has no IPv6")
    log = Path("server.log")
    flags = ["--listen", f"[{host}]:0", "--insecure", "--max-message-bytes", "1000000", "--idle-seconds", "600"]
    with log.open("w") as stderr, running([BIN / "mien-server", *flags], stderr=stderr):
        port = wait_for(lambda: re.search(r"listening on \S+:(\d+)\n", log.read_text()))[1]
        with stalling_relay(host, int(port), 16 * MIB) as address, connect(address) as channel:
            assert begin_upload(channel, "AnalyzeImage").code() == StatusCode.RESOURCE_EXHAUSTED
