import base64
import http.client
import json
import re
import signal
import socket
import ssl
import subprocess
from pathlib import Path
from urllib.parse import quote

import av
import pytest
import websocket
from google.protobuf import json_format
from support import ASTRONAUT, HOPPER, mien, run, wait_for

BEARER = {"Authorization": "Bearer s3cret?>"}


class Door:
    def __init__(self, server):
        self.server = server
        self.url, self.host, port = re.search(r"(https?://\[?([\d.:]+?)\]?:(\d+))\n", server.log.read_text()).groups()
        self.port = int(port)

    def ask(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection(self.host, self.port)
        connection.request(method, path, body, headers or {})
        self.response = connection.getresponse()
        return self.response.status, self.response.read()

    def post(self, body, query="", headers=None):
        status, text = self.ask("POST", f"/v1/analyze-image?{query}", body, headers)
        return status, json.loads(text)

    def socket(self, query="", **options):
        return websocket.create_connection(f"ws{self.url[4:]}/v1/analyze?{query}", **options)

    def stream(self, **options):
        opened = self.socket(**options)
        opened.send('{"config": {}}')
        assert json.loads(opened.recv())["info"]["model"]["name"] == "default"
        return opened

    def send_bytes(self, data):
        connection = socket.create_connection((self.host, self.port))
        connection.sendall(data)
        return connection


@pytest.fixture
def open_door(serve):
    return lambda *flags, listen="127.0.0.1:0": Door(serve("--http-listen", listen, *flags))


def until_closed(opened):
    """The messages that are still to come, and the closing code."""
    messages = []
    while (frame := opened.recv_data())[0] == websocket.ABNF.OPCODE_TEXT:
        messages.append(json.loads(frame[1]))
    return messages, int.from_bytes(frame[1][:2])


def refusal(opened):
    messages, code = until_closed(opened)
    return code, messages[-1]["error"]["message"]


def packets_of(pb, clip):
    with av.open(str(clip)) as container:
        video = container.streams.video[0]
        base = pb.Ratio(numerator=video.time_base.numerator, denominator=video.time_base.denominator)
        form = pb.VideoFormat(codec=pb.CODEC_H264, extra_data=video.codec_context.extradata, time_base=base)
        return form, [pb.AnalyzeRequest(packet=pb.Packet(data=bytes(p), pts=p.pts, dts=p.dts, key=p.is_keyframe))
                      for p in container.demux(video) if p.size]


def test_curl_gives_the_numbers_of_analyze_image(open_door, pb):
    door = open_door()
    options = pb.Options(action_units=[6, 12], landmarks=True, baseline=[pb.Baseline(action_unit=6, probability=0.3)])
    query = "action_units=6,12&landmarks&baseline=" + quote('{"action_unit": 6, "probability": 0.3}')
    in_chunks = ["-H", "Transfer-Encoding: chunked", "-H", "Expect: 100-continue"]
    for picture, flags in ((HOPPER, []), (ASTRONAUT, in_chunks)):
        text = subprocess.check_output(
            ["curl", "-sf", *flags, "--data-binary", f"@{picture}", f"{door.url}/v1/analyze-image?{query}"])
        expected = door.server.stub().AnalyzeImage(
            pb.AnalyzeImageRequest(options=options, picture=pb.Picture(encoded=picture.read_bytes())))
        assert len(expected.result.faces[0].landmarks) == 136
        assert json_format.Parse(text, pb.AnalyzeImageResponse()) == expected
        assert json.loads(text)["result"]["timestamp_us"] == "0"
    models = json_format.Parse(door.ask("GET", "/v1/models")[1], pb.ListModelsResponse())
    assert models == door.server.stub().ListModels(pb.ListModelsRequest())
    assert door.post(HOPPER.read_bytes(), f"csv={HOPPER}")[1]["csv"] == mien("analyze", HOPPER).stdout
    assert door.server.metric("mien_frames_total") == 5


@pytest.mark.parametrize("as_text", [False, True])
def test_a_web_socket_gives_the_numbers_of_analyze_and_the_rows_of_mien(open_door, pb, clip, as_text):
    door = open_door("--max-in-flight 100")
    form, packets = packets_of(pb, clip)
    requests = [pb.AnalyzeRequest(config=pb.StreamConfig(video=form, options=pb.Options(landmarks=True))), *packets]
    opened = door.socket(f"csv={clip}")
    for request in requests:
        opened.send(json_format.MessageToJson(request)) if as_text else opened.send_binary(request.SerializeToString())
    opened.send("")
    messages, code = until_closed(opened)
    assert code == 1000 and messages[-1]["consumed"] == "90"
    assert "".join(message.pop("csv", "") for message in messages) == mien("analyze", clip).stdout
    results = [r for message in messages for r in json_format.ParseDict(message, pb.AnalyzeResponse()).results]
    assert len(results) == 90
    assert results == [r for response in door.server.stub().Analyze(iter(requests)) for r in response.results]


def test_a_stream_can_count_on_from_an_earlier_one(open_door):
    opened = open_door().stream(query="frames_before=30&time_before_us=1000000&first_face_id=2")
    encoded = base64.b64encode(HOPPER.read_bytes()).decode()
    opened.send(json.dumps({"picture": {"id": 1, "timestamp_us": 5, "encoded": encoded}}))
    [result] = json.loads(opened.recv())["results"]
    assert (result["id"], result["timestamp_us"], result["faces"][0]["id"]) == ("31", "1000005", 2)


def test_bad_requests_are_told_why(open_door):
    door = open_door("--max-message-bytes 100000")
    picture = HOPPER.read_bytes()
    for body, query, status, words in (
            (b"not a picture", "", 400, "JPEG"), (b"", "", 400, ""), (picture[:9000], "", 400, ""),
            (picture, "model=other", 404, "other"), (picture, "max_faces=many", 400, "max_faces"),
            (picture, "aus=12", 400, "action_units"), (picture, "action_units=99", 400, "99"),
            (bytes(20_000_000), "", 413, "100000"), (iter([bytes(60_000)] * 9), "", 413, "100000")):
        got, answer = door.post(body, query)
        assert got == status and words in answer["error"]["message"], (query, answer)
    assert "--data-binary" in door.post(picture, headers={"Content-Type": "multipart/form-data"})[1]["error"]["message"]
    assert [door.ask("GET", path)[0] for path in ("/none", "/v1/analyze-image", "/v1/analyze")] == [404, 405, 426]
    assert door.ask("GET", "/", headers={"Cookie": "x" * 40_000})[0] == 431
    assert door.send_bytes(b"PRI * HTTP/2.0\r\n\r\n").recv(99).startswith(b"HTTP/1.1 400")
    # Refused on its headers alone.
    head = b"POST /v1/analyze-image HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n"
    assert door.send_bytes(head % 10**15).recv(99).startswith(b"HTTP/1.1 413")

    for message, code, words in (
            ("{", 4003, "bad JSON"), ('{"pictur": {}}', 4003, "pictur"), ("[" * 5000, 4003, "bad JSON"),
            ('{"config": {"combinations": [' + "{}," * 25_000 + "{}]}}", 4008, "values"),
            (picture, 4003, "bare picture"), (b"\x12\x7f", 4003, ""), (bytes(3_000_000), 4008, "100000")):
        opened = door.stream()
        opened.send(message) if isinstance(message, str) else opened.send_binary(message)
        got, reason = refusal(opened)
        assert got == code and words in reason, reason
    assert door.post(picture)[0] == 200


def test_one_connection_carries_several_requests(open_door):
    picture = HOPPER.read_bytes()
    post = b"POST /v1/analyze-image HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(picture) + picture
    last = b"HEAD / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
    answers = open_door().send_bytes(post + post + last).makefile("rb").read()
    assert answers.count(b"HTTP/1.1 200 OK") == 3 and answers.count(b'"faces":[{') == 2
    assert answers.endswith(b"\r\n\r\n")


def test_slow_silent_and_vanished_senders_give_up_their_places(open_door):
    door = open_door("--idle-seconds 2")
    head = b"POST /v1/analyze-image HTTP/1.1\r\nHost: localhost\r\n"
    waiting = [door.send_bytes(part) for part in (b"", head, head + b"Content-Length: 9999\r\n\r\nabc")]
    silent, unfinished = door.socket(), door.socket()
    unfinished.send_frame(websocket.ABNF.create_frame("{", websocket.ABNF.OPCODE_TEXT, fin=0))
    door.socket().shutdown()
    door.send_bytes(head + b"Content-Length: 9999\r\n\r\nabc").close()
    for connection in waiting:
        answer = connection.makefile("rb").read()
        assert answer.startswith(b"HTTP/1.1 408") and b"2 s" in answer
    assert refusal(silent)[0] == refusal(unfinished)[0] == 4004
    wait_for(lambda: door.server.metric("mien_streams") == 0)


def test_idle_connections_make_room_for_new_ones_but_streams_stay(open_door):
    door = open_door()
    stream = door.stream()
    idle = [door.send_bytes(b"") for _ in range(300)]
    assert door.ask("GET", "/v1/models")[0] == 200
    # Closed to make room; running out of time would bring a 408.
    assert idle[0].recv(99) == b""
    stream.send("")
    assert until_closed(stream)[1] == 1000


def test_both_doors_share_one_limit_and_one_drain(open_door):
    door = open_door("--max-streams 1")
    stream = door.stream()
    assert door.post(HOPPER.read_bytes())[0] == 503 and door.response.headers["Retry-After"]
    assert refusal(door.socket())[0] == 4014
    assert door.server.metric("mien_streams") == 1
    idle = door.send_bytes(b"")
    door.server.process.terminate()
    code, reason = refusal(stream)
    assert code == 4014 and "shutting down" in reason
    assert door.server.process.wait() == 0
    idle.close()


def test_tokens(open_door):
    Path("tokens").write_text("s3cret?>\nother\n")
    door = open_door("--token-file tokens")
    assert door.ask("GET", "/")[0] == 200
    assert door.ask("GET", "/v1/models")[0] == 401 and door.response.headers["WWW-Authenticate"] == "Bearer"
    assert door.post(bytes(20_000_000), "token=s3cret")[0] == 401
    assert door.post(HOPPER.read_bytes(), "token=s3cret", BEARER)[0] == 400
    assert door.post(HOPPER.read_bytes(), headers=BEARER)[0] == 200
    for protocols in (None, ["mien.v1", "mien.bearer.d3Jvbmc"], ["mien.v1", "mien.bearer.!"]):
        with pytest.raises(websocket.WebSocketBadStatusException, match="401"):
            door.socket(subprotocols=protocols)
    offered = base64.urlsafe_b64encode(b"s3cret?>").decode().rstrip("=")
    streams = [door.stream(header=BEARER), door.stream(subprotocols=["mien.v1", f"mien.bearer.{offered}"])]
    assert streams[1].getheaders()["sec-websocket-protocol"] == "mien.v1"
    Path("tokens").write_text("other\n")
    door.server.process.send_signal(signal.SIGHUP)
    assert [refusal(stream)[0] for stream in streams] == [4016, 4016]
    assert "s3cret" not in door.server.log.read_text() and offered not in door.server.log.read_text()


def test_other_sites_are_refused_unless_named(open_door):
    door = open_door("--allow-origin https://app.example.org")
    for headers in ({"Origin": "https://other.example.org"}, {"Host": "other.example.org"}):
        for method, path in (("GET", "/"), ("GET", "/v1/models"), ("POST", "/v1/analyze-image"), ("OPTIONS", "/")):
            status, text = door.ask(method, path, headers=headers)
            assert status == 403 and b"--allow-origin" in text
            assert "Access-Control-Allow-Origin" not in door.response.headers
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        door.socket(origin="https://other.example.org")
    door.stream(origin="https://app.example.org")
    assert door.post(b"junk", headers={"Origin": "https://app.example.org"})[0] == 400
    assert door.response.headers["Access-Control-Allow-Origin"] == "https://app.example.org"


def certify(name):
    subprocess.run(f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} "
                   f"-addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem".split(),
                   check=True, capture_output=True)


def test_tls_with_client_certificates_and_a_renewal(open_door):
    for name in ("server", "client"):
        certify(name)
    door = open_door("--tls-cert server.pem --tls-key server.key --tls-client-ca client.pem")

    def curl(*flags):
        return subprocess.run(["curl", "-sf", "--cacert", "server.pem", *flags, "--data-binary", f"@{ASTRONAUT}",
                               f"{door.url}/v1/analyze-image"], capture_output=True).stdout

    assert curl() == b""
    assert b'"success":true' in curl("--cert", "client.pem", "--key", "client.key")
    context = ssl.create_default_context(cafile="server.pem")
    context.load_cert_chain("client.pem", "client.key")
    stream = door.stream(sslopt={"context": context}, origin=door.url)
    certify("server")
    door.server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: curl("--cert", "client.pem", "--key", "client.key"))
    stream.send("")
    assert until_closed(stream)[1] == 1000


def test_it_listens_only_when_asked_and_in_the_clear_only_on_loopback(serve, open_door):
    assert "http://" not in serve().log.read_text()
    for flags, words in (("0.0.0.0:0", "--insecure"), ("localhost", "HOST:PORT"),
                         ("127.0.0.1:0 --allow-origin example.org", "not an origin")):
        assert words in run("mien-server", "--listen 127.0.0.1:0 --http-listen", flags, code=2).stderr
    taken = f"--listen 127.0.0.1:0 --http-listen 127.0.0.1:{open_door().port}"
    assert "cannot listen" in run("mien-server", taken, code=1).stderr


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.skipif(not has_ipv6(), reason="this machine has no ::1")
def test_ipv6(open_door):
    door = open_door(listen="[::1]:0")
    assert door.post(HOPPER.read_bytes())[0] == 200
    door.stream()
