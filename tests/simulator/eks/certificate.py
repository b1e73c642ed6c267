"""The certificate authority that clusters report."""

import base64
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.pem = self._sign("kubernetes", self._key, x509.BasicConstraints(ca=True, path_length=None))

    @property
    def data(self) -> str:
        """Its certificate in the form that a kubeconfig takes."""
        return base64.b64encode(self.pem).decode()

    def issue_for_loopback(self) -> tuple[bytes, bytes]:
        """A server's certificate and key, in PEM."""
        key = ec.generate_private_key(ec.SECP256R1())
        addresses = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
        private = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        return self._sign("kube-apiserver", key, addresses), private

    def _sign(self, subject: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType) -> bytes:
        issuer, name = (
            x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])
            for text in ("kubernetes", subject)
        )
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer, name, key.public_key(), x509.random_serial_number(), now, now + timedelta(days=3650)
        )
        return (
            builder.add_extension(extension, critical=True)
            .sign(self._key, hashes.SHA256())
            .public_bytes(_PEM)
        )
