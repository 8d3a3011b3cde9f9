"""Where the broker is and how to log in to it, for the node, its self-test and the collector."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from roadtally.errors import InputError
from roadtally.tables import nearest

if TYPE_CHECKING:
    import ssl

    import paho.mqtt.client as mqtt

PORTS = {"mqtt": 1883, "mqtts": 8883}
MOST_SECRET_CHARACTERS = 4096


def read_secret(path: Path) -> str:
    """The file's first line, without the spaces round it."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            secret = file.readline(MOST_SECRET_CHARACTERS).strip()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as plain text, in UTF-8") from None
    if not secret:
        raise InputError(f"{path} must have the password on its first line")
    return secret


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: bool = False
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    password_file: Path | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None

    def __post_init__(self) -> None:
        if not self.tls and (self.ca_file or self.cert_file or self.key_file):
            raise InputError("certificates are used only with TLS; start the broker's address with mqtts://")
        if self.key_file and not self.cert_file:
            raise InputError("a key file goes with a certificate file; name both")

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @classmethod
    def parse(cls, url: str, what: str) -> "Broker":
        try:
            parts = urlsplit(url.strip())
            port = parts.port
            (parts.hostname or "").encode("idna")
        except ValueError:
            raise InputError(f"{what} must look like mqtt://HOST:1883") from None
        if not parts.hostname or parts.path.strip("/") or parts.query or parts.fragment:
            raise InputError(f"{what} must look like mqtt://HOST:1883")
        if parts.scheme not in PORTS:
            raise InputError(f"{what} cannot start with {parts.scheme!r}; {nearest(parts.scheme, PORTS)}")
        username, password = (part and unquote(part) for part in (parts.username, parts.password))
        return cls(parts.hostname, port or PORTS[parts.scheme], parts.scheme == "mqtts", username, password)

    def client(self, client_id: str, default_username: str, clean_session: bool = True) -> "mqtt.Client":
        """Ready to connect. A password with no user name goes with `default_username`."""
        import paho.mqtt.client as mqtt

        client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, client_id, clean_session)
        password = read_secret(self.password_file) if self.password_file else self.password
        if self.username or password:
            client.username_pw_set(self.username or default_username, password)
        if self.tls:
            client.tls_set_context(self.tls_context())
        return client

    def tls_context(self) -> "ssl.SSLContext":
        """It verifies the broker's certificate and name; nothing turns that off."""
        import ssl

        for path in filter(None, (self.ca_file, self.cert_file, self.key_file)):
            path.open("rb").close()  # OpenSSL would not say which file it could not read
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except ssl.SSLError:
            raise InputError(f"{self.ca_file} holds no certificate; it must be in PEM form") from None
        try:
            if self.cert_file:
                context.load_cert_chain(self.cert_file, self.key_file, password="")
        except ssl.SSLError:
            raise InputError(f"{self.cert_file} and its key must match, in PEM form, with no passphrase") from None
        return context
