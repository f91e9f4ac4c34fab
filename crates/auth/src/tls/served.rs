//! Which certificate is shown just now.

use std::sync::{Arc, Mutex, PoisonError};

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use crate::tls::CertificateFiles;

/// The user's files are read for each connection, so a renewal needs no restart. While they cannot
/// be used the last good certificate stays, which at first is the host's own: a host must guard
/// whatever has become of them.
#[derive(Debug)]
pub(crate) struct Served {
    files: Option<CertificateFiles>,
    last: Mutex<Last>,
}

#[derive(Debug)]
struct Last {
    good: Arc<CertifiedKey>,
    problem: Option<String>,
}

impl Served {
    pub(crate) fn new(own: Arc<CertifiedKey>, files: Option<CertificateFiles>) -> Self {
        let served = Self { files, last: Mutex::new(Last { good: own, problem: None }) };
        served.current();
        served
    }

    fn current(&self) -> Arc<CertifiedKey> {
        let loaded = self.files.as_ref().map(CertificateFiles::load);
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        match loaded {
            Some(Ok(certified)) => *last = Last { good: Arc::new(certified), problem: None },
            Some(Err(error)) if last.problem.replace(error.to_string()) != last.problem => {
                tracing::warn!(event = "bad_certificate", "The certificate is not used: {error}");
            }
            Some(Err(_)) | None => {}
        }
        Arc::clone(&last.good)
    }
}

impl ResolvesServerCert for Served {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.current())
    }
}
