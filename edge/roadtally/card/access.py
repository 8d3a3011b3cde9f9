"""The ways in to a card's node: its host name, Wi-Fi, the hotspot for aiming, and SSH."""

import re
import subprocess
import unicodedata
import uuid
from dataclasses import dataclass, field
from typing import Any

from roadtally.aim.keys import check_key
from roadtally.config import HOMES, Config
from roadtally.device.identity import default_name
from roadtally.errors import InputError
from roadtally.tables import Table

SECTIONS = {"wifi": ("name", "password", "country"), "ssh": ("key",)}
PROFILES = "etc/NetworkManager/system-connections"
HOTSPOT_ADDRESS = "10.42.0.1"
MOST_NAME_BYTES, MOST_SSH_KEYS = 32, 50
PASSPHRASE = re.compile("[ -~]{8,63}")
RAW_KEY = re.compile("[0-9a-fA-F]{64}")


def host_name(node: str) -> str:
    plain = unicodedata.normalize("NFKD", node).encode("ascii", "ignore").decode().lower()
    return re.sub("[^a-z0-9]+", "-", plain)[:63].strip("-") or default_name()


@dataclass(frozen=True)
class Access:
    host: str
    network: str = ""
    password: str = field(default="", repr=False)
    country: str = ""
    aim_key: str | None = field(default=None, repr=False)
    ssh_keys: tuple[str, ...] = ()

    @classmethod
    def read(cls, values: dict[str, Any], config: Config) -> "Access":
        homes = {key: home for key, home in HOMES.items() if key not in ("username", "key_file")}
        homes |= {"ssid": "under [wifi], but spelled name", "psk": "under [wifi], but spelled password"}
        wifi, ssh = (Table(values.get(name, {}), name, keys, homes) for name, keys in SECTIONS.items())
        network, password = wifi.get("name", str, ""), wifi.get("password", str, "")
        country = wifi.get("country", str, "").strip().upper()
        network = unicodedata.normalize("NFC", network)  # as routers have it
        if len(network.encode()) > MOST_NAME_BYTES or re.search("[\x00-\x1f]", network) or (password and not network):
            raise InputError(f"wifi.name must be the network's name, which has 1 to {MOST_NAME_BYTES} bytes")
        usable = RAW_KEY.fullmatch(password) or (8 <= len(password.encode()) <= 63 and password.isprintable())
        if password and not usable:
            raise InputError("wifi.password must have 8 to 63 characters; put it in 'single quotes' if it has a \\")
        if (network or country) and not re.fullmatch("[A-Z]{2}", country):
            raise InputError('wifi.country must be the two letters of where the node stands, such as "GB" or "US"')
        if config.aim_key is not None:
            check_key(config.aim_key)
            if not PASSPHRASE.fullmatch(config.aim_key):
                raise InputError("aim.key is also a Wi-Fi password; use at most 63 characters, with no accents")
        keys = _ssh_keys(ssh.get("key", str, ""))
        return cls(host_name(config.node), network, password, country.replace("UK", "GB"), config.aim_key, keys)

    @property
    def hotspot(self) -> str:
        return f"roadtally-{self.host}"[:MOST_NAME_BYTES]

    def files(self) -> dict[str, tuple[str | None, int]]:
        """Each path's text and mode, with no text for one that must not exist."""
        joining = _profile("roadtally-wifi", self.network, self.password, JOINING)
        hosting = _profile("roadtally-hotspot", self.hotspot, self.aim_key or "", HOSTING)
        return {
            f"{PROFILES}/roadtally-wifi.nmconnection": (joining if self.network else None, 0o600),
            f"{PROFILES}/roadtally-hotspot.nmconnection": (hosting if self.aim_key else None, 0o600),
            "var/lib/roadtally-card/radio": (f"COUNTRY={self.country or '00'}\n", 0o644),
            "etc/ssh/installer.keys": ("".join(f"{key}\n" for key in self.ssh_keys) or None, 0o644),
        }


# A node never gives up on its network, and power saving drops a Pi off it.
JOINING = {
    "connection": {"autoconnect-retries": 0, "auth-retries": 0},
    "wifi": {"mode": "infrastructure", "hidden": "true", "powersave": 2},
    "ipv4": {"method": "auto"},
    "ipv6": {"method": "auto"},
}
# Channel 6 is allowed in every country. The Pi's radio hosts plain WPA2 only.
HOSTING = {
    "connection": {"autoconnect": "false"},
    "wifi": {"mode": "ap", "band": "bg", "channel": 6},
    "wifi-security": {"proto": "rsn", "pairwise": "ccmp", "group": "ccmp", "pmf": 1},
    "ipv4": {"method": "shared", "address1": f"{HOTSPOT_ADDRESS}/24"},
    "ipv6": {"method": "disabled"},
}


def _profile(name: str, network: str, password: str, more: dict[str, Any]) -> str:
    """A NetworkManager key file. The network's name goes in as a list of bytes, which needs no escapes."""
    groups: dict[str, Any] = {
        "connection": {"id": name, "uuid": uuid.uuid5(uuid.NAMESPACE_OID, name), "type": "wifi"},
        "wifi": {"ssid": "".join(f"{byte};" for byte in network.encode())},
    }
    if password:
        groups["wifi-security"] = {"key-mgmt": "wpa-psk", "psk": password.replace("\\", "\\\\").replace(" ", "\\s")}
    rows = []
    for group in groups | more:
        rows += [f"[{group}]", *(f"{k}={v}" for k, v in (groups.get(group, {}) | more.get(group, {})).items()), ""]
    return "\n".join(rows)


def _ssh_keys(text: str) -> tuple[str, ...]:
    keys = tuple(filter(None, map(str.strip, text.splitlines())))
    if len(keys) > MOST_SSH_KEYS:
        raise InputError(f"ssh.key has more keys than the limit of {MOST_SSH_KEYS}")
    for key in keys:
        tried = subprocess.run(["ssh-keygen", "-l", "-f", "-"], input=key.encode(), capture_output=True)
        if tried.returncode or not key.startswith(("ssh-", "ecdsa-", "sk-")):
            raise InputError("ssh.key is not a public key; paste the whole line from your .pub file")
    return keys
