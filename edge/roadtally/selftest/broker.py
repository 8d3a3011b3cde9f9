"""The way to the broker, step by step, and a message there and back."""

import ipaddress
import os
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from typing import Any

import paho.mqtt.client as mqtt

from roadtally.broker import Broker
from roadtally.config import Config
from roadtally.errors import InputError
from roadtally.messages import topic
from roadtally.selftest.results import FAIL, PASS, WARN, Result

PATIENCE_S, TURN_S = 8.0, 0.1
RENEW_WITHIN_DAYS = 14
NOT_YET_VALID, EXPIRED, WRONG_NAME = (9,), (10,), (62, 64)  # OpenSSL's reasons to refuse a certificate
FILES = "correct the path under [mqtt], or run the self-test with sudo"


def check(config: Config) -> Iterator[Result]:
    if not config.broker:
        yield Result("broker", PASS, "none is configured: the node only keeps its journal")
        return
    for result in _steps(config.broker, config.node):
        yield result
        if result.status == FAIL:
            return


def _steps(broker: Broker, node: str) -> Iterator[Result]:
    yield _name(broker)
    started_s = time.monotonic()
    try:
        connection = socket.create_connection((broker.host, broker.port), PATIENCE_S)
    except ConnectionRefusedError:
        yield Result("connection", FAIL, f"{broker} refuses", "start the broker, and check the port in mqtt.url")
        return
    except OSError as error:
        advice = "check the node's network, the address in mqtt.url, and any firewall on the way"
        yield Result("connection", FAIL, f"{broker}: {error.strerror or 'no answer'}", advice)
        return
    with connection:
        yield Result("connection", PASS, f"{broker} in {1000 * (time.monotonic() - started_s):.0f} ms")
        result = _tls(broker, connection) if broker.tls else _plain(broker, connection.getpeername()[0])
    yield result
    yield from _conversation(broker, node)


def _name(broker: Broker) -> Result:
    try:
        address = socket.getaddrinfo(broker.host, broker.port, type=socket.SOCK_STREAM)[0][4][0]
    except OSError as error:
        advice = "check the node's network, and the spelling in mqtt.url"
        return Result("broker name", FAIL, f"{broker.host}: {error.strerror}", advice)
    return Result("broker name", PASS, broker.host if address == broker.host else f"{broker.host} is {address}")


def _plain(broker: Broker, address: str) -> Result:
    if (broker.password or broker.password_file) and not ipaddress.ip_address(address).is_loopback:
        return Result("TLS", WARN, "not used, so the password can be read on the way", "use an mqtts:// address")
    return Result("TLS", PASS, "not used")


def _tls(broker: Broker, connection: socket.socket) -> Result:
    try:
        context = broker.tls_context()
    except (InputError, OSError) as error:
        return Result.of_error("TLS", error, FILES)
    try:
        with context.wrap_socket(connection, server_hostname=broker.host) as secured:
            version, certificate = secured.version(), secured.getpeercert() or {}
    except ssl.SSLCertVerificationError as error:
        return Result("TLS", FAIL, f"certificate refused: {error.verify_message}", _certificate_advice(error))
    except OSError as error:
        advice = "give the broker's TLS port in mqtt.url, usually 8883, and mqtt.cert_file if it asks for one"
        return Result("TLS", FAIL, f"no handshake: {getattr(error, 'reason', None) or type(error).__name__}", advice)
    days = (ssl.cert_time_to_seconds(str(certificate["notAfter"])) - time.time()) / 86400
    measured = f"{version}, with a certificate that is good for {days:.0f} more days"
    if days < RENEW_WITHIN_DAYS:
        return Result("TLS", WARN, measured, "renew the broker's certificate")
    return Result("TLS", PASS, measured)


def _certificate_advice(error: ssl.SSLCertVerificationError) -> str:
    if error.verify_code in NOT_YET_VALID:
        return "set the node's clock"
    if error.verify_code in EXPIRED:
        return "renew the broker's certificate, or correct the node's clock"
    if error.verify_code in WRONG_NAME:
        return "in mqtt.url, use the name that is on the broker's certificate"
    return "set mqtt.ca_file to the certificate of the authority that signed the broker's"


def _conversation(broker: Broker, node: str) -> Iterator[Result]:
    nonce = os.urandom(6).hex()
    try:
        client = broker.client(f"roadtally-selftest-{nonce}", node)  # under the node's own id, it would evict the node
    except (InputError, OSError) as error:
        yield Result.of_error("login", error, FILES)
        return
    try:
        yield _login(client, broker)
        yield _round_trip(client, node, nonce)
    finally:
        client.disconnect()


def _login(client: mqtt.Client, broker: Broker) -> Result:
    answers: list[Any] = []
    client.on_connect = lambda _client, _data, _flags, reason, _properties: answers.append(reason)
    client.connect_timeout = PATIENCE_S
    try:
        client.connect(broker.host, broker.port)
        _wait(client, lambda: answers)
    except OSError:
        pass
    who = client.username or ("the node's certificate" if broker.cert_file else "anonymous")
    if not answers:
        advice = "give the port of an MQTT broker in mqtt.url, starting with mqtts:// if that port uses TLS"
        if broker.tls:
            advice = "if the broker asks for a certificate, set mqtt.cert_file and mqtt.key_file to one that it trusts"
        return Result("login", FAIL, "the broker did not answer the login", advice)
    if answers[0].is_failure:
        advice = "set mqtt.username and mqtt.password to a login that the broker knows"
        return Result("login", FAIL, f"refused as {who}: {answers[0]}", advice)
    return Result("login", PASS, f"accepted as {who}")


def _round_trip(client: mqtt.Client, node: str, nonce: str) -> Result:
    """A broker acknowledges a message that its access list makes it drop."""
    where, heard, started_s = topic(node, "selftest"), [], time.monotonic()
    client.on_message = lambda _client, _data, message: heard.append(message.payload)
    client.on_subscribe = lambda *_: heard.append(b"")
    client.subscribe(where, qos=1)
    if _wait(client, lambda: heard):
        client.publish(where, nonce, qos=1)
    if heard and _wait(client, lambda: nonce.encode() in heard):
        return Result("message", PASS, f"came back on {where} in {1000 * (time.monotonic() - started_s):.0f} ms")
    advice = f"in the broker's access list, let this login read and write {topic(node, '#')}"
    return Result("message", FAIL, f"nothing came back on {where}", advice)


def _wait(client: mqtt.Client, condition: Callable[[], object]) -> bool:
    """By turns, not by the clock: on a slow board, loading the model can hold this thread up for seconds."""
    for _ in range(round(PATIENCE_S / TURN_S)):
        if condition() or client.loop(TURN_S) != mqtt.MQTT_ERR_SUCCESS:
            break
    return bool(condition())
