//! `sslmode` and the certificate files, with the meanings that libpq gives them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature_with_raw_key};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::oid::db::rfc5280::ID_CE_SUBJECT_ALT_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::{Certificate, TbsCertificate};

/// The `sslrootcert` that stands for the system's own authorities.
const SYSTEM: &str = "system";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
enum Level {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

pub(crate) struct Tls {
    level: Level,
    roots: Option<String>,
    certificate: Option<String>,
    key: Option<String>,
}

/// The file that was named, or else libpq's usual one if it is there.
fn file(named: Option<&String>, usual: &str) -> Option<PathBuf> {
    let usual = || Some(etcetera::home_dir().ok()?.join(".postgresql").join(usual)).filter(|file| file.exists());
    named.map(PathBuf::from).or_else(usual)
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(all) if all.is_empty() => Err(format!("{} holds no certificate in PEM form", file.display())),
        read => read.map_err(|error| format!("the certificate {} cannot be read: {error}", file.display())),
    }
}

impl Tls {
    pub(crate) fn new([mode, roots, certificate, key]: [Option<String>; 4]) -> Result<Self, String> {
        let trusts_system = roots.as_deref() == Some(SYSTEM);
        let level = match mode.as_deref().unwrap_or(if trusts_system { "verify-full" } else { "prefer" }) {
            "disable" => Level::Disable,
            "allow" => Level::Allow,
            "prefer" => Level::Prefer,
            "require" => Level::Require,
            "verify-ca" => Level::VerifyCa,
            "verify-full" => Level::VerifyFull,
            _ => return Err("sslmode is one of disable, allow, prefer, require, verify-ca and verify-full".into()),
        };
        if trusts_system && level != Level::VerifyFull {
            return Err("sslrootcert=system needs sslmode=verify-full".into());
        }
        Ok(Self { level, roots, certificate, key })
    }

    /// How to try connecting, in order.
    pub(crate) fn attempts(&self) -> &'static [SslMode] {
        match self.level {
            Level::Disable => &[SslMode::Disable],
            Level::Allow => &[SslMode::Disable, SslMode::Require],
            Level::Prefer => &[SslMode::Prefer, SslMode::Disable],
            Level::Require | Level::VerifyCa | Level::VerifyFull => &[SslMode::Require],
        }
    }

    fn roots(&self) -> Result<Option<Vec<CertificateDer<'static>>>, String> {
        match file(self.roots.as_ref(), "root.crt") {
            Some(named) if named == Path::new(SYSTEM) => Ok(Some(rustls_native_certs::load_native_certs().certs)),
            Some(file) => certificates(&file).map(Some),
            None if self.level < Level::VerifyCa => Ok(None),
            None => Err("there is no root certificate to check the server's against; set sslrootcert to a file, \
                or to `system`"
                .into()),
        }
    }

    /// The files are read for each connection, so that renewed ones are used.
    pub(crate) fn connector(&self) -> Result<MakeRustlsConnect, String> {
        let provider = rustls::crypto::aws_lc_rs::default_provider();
        let verifier = Verifier {
            roots: self.roots()?,
            checks_name: self.level == Level::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(Arc::new(provider)).with_safe_default_protocol_versions();
        let builder = builder.map_err(|error| error.to_string())?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match file(self.certificate.as_ref(), "postgresql.crt") {
            None => builder.with_no_client_auth(),
            Some(certificate) => {
                let key = file(self.key.as_ref(), "postgresql.key").ok_or("sslcert needs an sslkey")?;
                let key = PrivateKeyDer::from_pem_file(&key)
                    .map_err(|error| format!("the key {} cannot be read: {error}", key.display()))?;
                builder.with_client_auth_cert(certificates(&certificate)?, key).map_err(|error| error.to_string())?
            }
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(MakeRustlsConnect::new(config))
    }
}

fn contents(certificate: &CertificateDer<'_>) -> Result<TbsCertificate, rustls::Error> {
    Ok(Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?.tbs_certificate)
}

/// For libpq, the common name stands in where a certificate lists no names. A leading `*` is one label.
fn has_common_name(certificate: &TbsCertificate, host: &str) -> bool {
    let lists_names = certificate.extensions.iter().flatten().any(|it| it.extn_id == ID_CE_SUBJECT_ALT_NAME);
    let common = certificate.subject.0.iter().flat_map(|part| part.0.iter()).find(|it| it.oid == COMMON_NAME);
    let wildcard = host.split_once('.').map(|(_, domain)| format!("*.{domain}"));
    let fits = |name: &str| common.is_some_and(|it| it.value.value().eq_ignore_ascii_case(name.as_bytes()));
    !lists_names && (fits(host) || wildcard.as_deref().is_some_and(fits))
}

#[derive(Debug)]
struct Verifier {
    /// Without any, the connection is encrypted but the server is not verified.
    roots: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let (parsed, mut anchors) = (ParsedCertificate::try_from(own)?, RootCertStore::empty());
        anchors.add_parsable_certificates(roots.iter().cloned());
        match verify_server_cert_signed_by_trust_anchor(&parsed, &anchors, chain, now, self.algorithms.all) {
            // A self-signed certificate is its own root. It says that it is an authority, which rustls objects to
            // once it has found the dates good.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_))) if roots.contains(own) => {}
            checked => checked?,
        }
        if self.checks_name && !has_common_name(&contents(own)?, &name.to_str()) {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        // By its key alone, since `openssl x509 -req` makes certificates of a version that rustls does not read.
        let key = contents(certificate)?.subject_public_key_info.to_der().map_err(|_| CertificateError::BadEncoding)?;
        verify_tls13_signature_with_raw_key(message, &key.into(), signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
