import json
import subprocess
import sys
from dataclasses import replace

import pytest

from roadtally.broker import Broker
from roadtally.config import Config
from roadtally.selftest import broker
from tests.selftest.rig import assert_fails, by_name
from tests.support import program

NAME_CHECK = """
import json
from roadtally.broker import Broker
from roadtally.config import Config
from roadtally.selftest import broker
print(json.dumps({each.name: vars(each) for each in broker.check(Config(broker=Broker("broker.invalid", 1883)))}))
"""


def check(server, **settings):
    return by_name(broker.check(Config("elm", broker=replace(Broker.parse(server.url, "url"), **settings))))


def certificate(folder, name, address="IP:127.0.0.1", days=90):
    """Self-signed, and so its own authority."""
    paths = folder / f"{name}.crt", folder / f"{name}.key"
    command = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    options = ["-subj", f"/CN={name}", "-addext", f"subjectAltName={address}", "-days", str(days)]
    subprocess.run(
        [program("openssl"), *command, *options, "-out", paths[0], "-keyout", paths[1]], check=True, capture_output=True
    )
    return paths


def with_tls(server, settings="allow_anonymous true", **details):
    cert, key = certificate(server.folder, "broker", **details)
    server.start(f"certfile {cert}\nkeyfile {key}\n{settings}")
    return cert


def logins(folder, access="readwrite"):
    subprocess.run(
        [program("mosquitto_passwd", "mosquitto"), "-c", "-b", folder / "logins", "elm", "s3cret"], check=True
    )
    (folder / "acl").write_text(f"pattern {access} roadtally/%u/#\n")
    return f"password_file {folder / 'logins'}\nacl_file {folder / 'acl'}"


def test_tls_a_login_and_an_access_list_pass(mosquitto, tmp_path):
    found = check(mosquitto, tls=True, ca_file=with_tls(mosquitto, logins(tmp_path)), password="s3cret")
    assert [each["status"] for each in found.values()] == ["pass"] * 5
    assert found["login"]["measured"] == "accepted as elm"


def test_a_name_that_cannot_be_looked_up_fails():
    command = [program("unshare", "util-linux"), "-rn", sys.executable, "-c", NAME_CHECK]  # with no network at all
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert_fails(found, "broker name", "spelling", "broker.invalid")


def test_a_broker_that_is_down_fails_the_connection(mosquitto):
    assert_fails(check(mosquitto), "connection", "start the broker", "refuses")


def test_a_certificate_from_an_unknown_authority_fails(mosquitto):
    with_tls(mosquitto)
    assert_fails(check(mosquitto, tls=True), "TLS", "set mqtt.ca_file")


def test_a_certificate_for_another_name_fails(mosquitto):
    cert = with_tls(mosquitto, address="DNS:elsewhere.invalid")
    assert_fails(check(mosquitto, tls=True, ca_file=cert), "TLS", "the name that is on")


def test_a_certificate_near_its_end_is_a_warning_and_past_it_a_failure(mosquitto, tmp_path):
    cert = with_tls(mosquitto, days=3)
    tls = check(mosquitto, tls=True, ca_file=cert)["TLS"]
    assert (tls["status"], tls["advice"]) == ("warn", "renew the broker's certificate")
    mosquitto.close()
    key = cert.with_suffix(".key")
    signing = [program("openssl"), "x509", "-in", cert, "-signkey", key, "-days", "0", "-out", tmp_path / "old.crt"]
    subprocess.run(signing, check=True, capture_output=True)
    mosquitto.start(f"certfile {tmp_path / 'old.crt'}\nkeyfile {key}\nallow_anonymous true")
    assert_fails(check(mosquitto, tls=True, ca_file=tmp_path / "old.crt"), "TLS", "renew", "expired")


def test_a_missing_certificate_file_fails(mosquitto, tmp_path):
    with_tls(mosquitto)
    assert_fails(check(mosquitto, tls=True, ca_file=tmp_path / "absent.crt"), "TLS", "correct the path", "absent.crt")


def test_tls_to_a_plain_port_fails(mosquitto):
    assert_fails(check(mosquitto.start(), tls=True), "TLS", "8883")


def test_plain_mqtt_to_a_tls_port_fails(mosquitto):
    with_tls(mosquitto)
    assert_fails(check(mosquitto), "login", "mqtts://")


def test_a_broker_that_wants_a_certificate_from_the_node_says_so(mosquitto, tmp_path):
    mine, key = certificate(tmp_path, "elm")
    cert = with_tls(mosquitto, f"allow_anonymous true\ncafile {mine}\nrequire_certificate true")
    assert_fails(check(mosquitto, tls=True, ca_file=cert), "login", "mqtt.cert_file")
    assert check(mosquitto, tls=True, ca_file=cert, cert_file=mine, key_file=key)["message"]["status"] == "pass"


@pytest.mark.parametrize("password", ["s3cret-wrong", None])
def test_a_wrong_or_missing_password_fails_the_login(mosquitto, tmp_path, password):
    assert_fails(found := check(mosquitto.start(logins(tmp_path)), password=password), "login", "mqtt.password")
    assert "s3cret" not in str(found)


def test_a_publish_that_the_broker_acknowledges_and_drops_fails(mosquitto, tmp_path, monkeypatch):
    monkeypatch.setattr(broker, "PATIENCE_S", 2)
    found = check(mosquitto.start(logins(tmp_path, "read")), password="s3cret")
    assert_fails(found, "message", "read and write roadtally/elm/#")


def test_a_password_in_the_clear_is_a_warning_unless_it_stays_on_this_computer():
    plain = Broker("broker.invalid", 1883, password="s3cret")
    assert [broker._plain(plain, address).status for address in ("192.0.2.1", "127.0.0.1")] == ["warn", "pass"]
