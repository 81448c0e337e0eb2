"""What docs/deployment.md tells operators to use."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import grpc
import pytest
from mock_dns import NameServer
from support import BIN, HOPPER, ROOT, ffmpeg, free_port, mien, start_mien, wait_for
from test_service import open_stream, picture


def make_certificate(name):
    subprocess.run(f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -days 1 "
                   f"-addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem".split(),
                   check=True, capture_output=True)


def test_certificates_are_read_again_once_they_are_a_pair(serve, pb):
    for name in ("old", "new"):
        make_certificate(name)
    for ending in ("pem", "key"):
        shutil.copy(f"old.{ending}", f"server.{ending}")
    server = serve("--tls-cert server.pem --tls-key server.key")
    requests, responses, _ = open_stream(server.stub(grpc.ssl_channel_credentials(Path("old.pem").read_bytes())), pb)
    shutil.copy("new.pem", "server.pem")
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: server.metric('mien_credential_loads_total{outcome="refused"}') == 1)
    mien("models --tls-ca old.pem", server.flag)
    shutil.copy("new.key", "server.key")
    wait_for(lambda: server.metric('mien_credential_loads_total{outcome="loaded"}') == 1)
    mien("models --tls-ca new.pem", server.flag)
    mien("models --tls-ca old.pem", server.flag, code=1)
    requests.put(picture(pb, encoded=HOPPER.read_bytes()))
    assert next(responses).results[0].faces
    requests.put(None)


def test_a_new_replica_gets_new_calls_and_no_stream_is_cut(serve, pb):
    from mien.v1.analysis_pb2_grpc import AnalysisServiceStub

    first = serve("--connection-seconds 1")
    names = NameServer("127.0.0.1")
    options = [("grpc.lb_policy_name", "round_robin"), ("grpc.dns_min_time_between_resolutions_ms", 100),
               ("grpc.enable_http_proxy", 0)]
    stub = AnalysisServiceStub(grpc.insecure_channel(f"dns://127.0.0.1:{names.port}/mien.test.:{first.port}", options))
    requests, responses, _ = open_stream(stub, pb)
    log = Path("second.log")
    with log.open("w") as stderr, running([BIN / "mien-server", "--listen", f"127.0.0.2:{first.port}"], stderr=stderr):
        wait_for(lambda: "listening" in log.read_text())
        names.addresses.append("127.0.0.2")
        request = pb.AnalyzeImageRequest(picture=pb.Picture(encoded=HOPPER.read_bytes()))
        wait_for(lambda: stub.AnalyzeImage(request).result.faces and "ended OK" in log.read_text())
    requests.put(picture(pb, encoded=HOPPER.read_bytes()))
    assert next(responses).results[0].faces
    requests.put(None)


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def nginx(servers, *changes):
    """Runs the shipped configuration, and gives the client's flags."""
    port = free_port()
    shipped = (ROOT / "docker/nginx.conf").read_text()
    for old, new in (("listen 443", f"listen 127.0.0.1:{port}"), ("/etc/mien/cert.pem", "proxy.pem"),
                     ("/etc/mien/key.pem", "proxy.key"), ("mien-1:50051", servers[0].address),
                     ("mien-2:50051", servers[1].address), *changes):
        assert old in shipped
        shipped = shipped.replace(old, new)
    folders = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    Path("nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {folders}\n{shipped} }}")
    with running(["/usr/sbin/nginx", "-p", Path.cwd(), "-e", "stderr", "-c", "nginx.conf"]):
        wait_for(lambda: is_listening(port))
        yield f"--server 127.0.0.1:{port} --tls-ca proxy.pem"


def test_nginx_carries_long_streams_and_its_default_limit_is_explained(serve, clip):
    make_certificate("proxy")
    ffmpeg("-i", clip, "-preset ultrafast -qp 1 large.mp4")
    assert Path("large.mp4").stat().st_size > 2 << 20
    servers = serve("--connection-seconds 1"), serve("--connection-seconds 1")
    with nginx(servers) as flags:
        assert mien("analyze large.mp4", flags).stdout == mien("analyze large.mp4").stdout
        # For long enough that the server asks for another connection.
        mien("bench", clip, flags, "--streams 1 --fps 10 --seconds 2.5")
    with nginx(servers, ("client_max_body_size 0;", "")) as flags, start_mien("analyze large.mp4", flags) as client:
        message = client.stderr.readline()
        client.kill()
    assert "client_max_body_size 0" in message


def test_the_manifest_names_the_image_that_the_manual_builds():
    built = re.search(r"docker build .* -t (\S+) ", (ROOT / "docs/deployment.md").read_text())[1]
    assert re.findall(r"^ +image: (\S+)", (ROOT / "docker/kubernetes.yaml").read_text(), re.M) == [built]


@pytest.mark.parametrize("step", ["ExecStartPre", "ExecReload"])
def test_the_units_copy_of_a_private_key_is_readable_only_from_inside(tmp_path, step):
    unit = (ROOT / "packaging/mien-server.service").read_text()
    unit = unit.replace("/etc/mien/private", f"{tmp_path}/etc").replace("/run/mien-server", f"{tmp_path}/run")

    def run_step(name):
        subprocess.run(shlex.split(re.search(rf"^{name}=\+(.*)", unit, re.M)[1]), check=True, umask=0o022)

    run_step("ExecStartPre")
    Path("etc").mkdir(mode=0o700)
    Path("renewed.key").touch(mode=0o600)
    Path("etc/key.pem").symlink_to(tmp_path / "renewed.key")
    run_step(step)
    copy = Path(re.search(rf"^BindReadOnlyPaths=-(.*):{tmp_path}/etc$", unit, re.M)[1])
    assert [os.lstat(path).st_mode & 0o777 for path in (copy.parent, copy, copy / "key.pem")] == [0o700, 0o755, 0o644]
    run_step("ExecStopPost")
    assert not copy.exists()
