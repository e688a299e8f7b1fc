"""A private certificate authority, with certificates for the simulated gateway and for its client."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

_AUTHORITY_USAGE = x509.KeyUsage(
    digital_signature=False,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    key_cert_sign=True,
    crl_sign=True,
    encipher_only=False,
    decipher_only=False,
)


class Certificates:
    """Writes PEM files to `folder`. A client trusts the gateway with SSL_CERT_FILE set to `authority`."""

    def __init__(self, folder: Path) -> None:
        self.max_version = ssl.TLSVersion.TLSv1_3
        self._folder, self._key = folder, ec.generate_private_key(ec.SECP256R1())
        self.authority = self._sign("authority", self._key, x509.BasicConstraints(True, 0), _AUTHORITY_USAGE)
        self.client, self.client_key = self.issue("client")

    def issue(self, name: str, days: int = 30) -> tuple[Path, Path]:
        """The files of a certificate for loopback and of its key. With negative `days` it has expired."""
        key, key_file = ec.generate_private_key(ec.SECP256R1()), self._folder / f"{name}.key"
        key_file.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        loopback = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
        return self._sign(name, key, loopback, days=days), key_file

    def server_context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=self.authority)
        context.load_cert_chain(*self.issue("gateway"))
        context.verify_mode, context.maximum_version = ssl.CERT_REQUIRED, self.max_version
        context.sslobject_class = _SendsAlerts
        return context

    def _sign(
        self, name: str, key: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType, days: int = 30
    ) -> Path:
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("authority", name))
        ends = datetime.now(UTC) + timedelta(days=days)
        builder = x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), ends - timedelta(days=365), ends
        )
        for extension in (
            *extensions,
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        ):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        path = self._folder / f"{name}.pem"
        path.write_bytes(builder.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM))
        return path


class _SendsAlerts(ssl.SSLObject):
    """A real gateway says why it refuses a handshake. asyncio closes without sending the alert."""

    _refused = False

    def do_handshake(self) -> None:
        try:
            if not self._refused:
                return super().do_handshake()
        except ssl.SSLWantReadError:
            raise
        except ssl.SSLError:
            self._refused = True
        # This makes asyncio send what is pending, and then wait for the client to close.
        raise ssl.SSLWantReadError
