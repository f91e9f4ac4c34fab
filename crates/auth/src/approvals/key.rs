//! Which keys can approve. Any that is let in here has its signatures checked, so that a failed
//! check can only mean another text.

use std::ops::RangeInclusive;

use rsa::pkcs1v15::{Signature, VerifyingKey};
use rsa::sha2::{Sha256, Sha512};
use rsa::signature::Verifier;
use rsa::{BigUint, RsaPublicKey};
use ssh_key::public::{self, KeyData};
use ssh_key::{Algorithm, HashAlg, PublicKey, SshSig};

use crate::approvals::NAMESPACE;

/// Fewer are too weak, and OpenSSH makes no more.
const RSA_BITS: RangeInclusive<usize> = 2_048..=16_384;
const ADVICE: &str = "remove the line, or list a key from `ssh-keygen -t ed25519`";

pub(super) fn check_usable(key: &PublicKey) -> Result<(), String> {
    match key.key_data() {
        KeyData::Rsa(key) => rsa_key(key).map(drop),
        KeyData::Ed25519(_)
        | KeyData::Ecdsa(_)
        | KeyData::SkEd25519(_)
        | KeyData::SkEcdsaSha2NistP256(_) => Ok(()),
        _ => Err(format!("a key of type {} cannot approve", key.algorithm())),
    }
    .map_err(|cause| format!("{cause}; {ADVICE}"))
}

pub(super) fn has_signed(key: &PublicKey, text: &str, signature: &SshSig) -> bool {
    match key.key_data() {
        KeyData::Rsa(key) => verify_rsa(key, text, signature).is_some(),
        _ => key.verify(NAMESPACE, text.as_bytes(), signature).is_ok(),
    }
}

fn rsa_key(key: &public::RsaPublicKey) -> Result<RsaPublicKey, String> {
    let [modulus, exponent] = [&key.n, &key.e]
        .map(|number| BigUint::from_bytes_be(number.as_positive_bytes().unwrap_or_default()));
    // In whole bytes, since some tools give a key of 2,048 bits one fewer.
    let (bits, least, most) = (modulus.bits(), RSA_BITS.start(), RSA_BITS.end());
    if !RSA_BITS.contains(&bits.next_multiple_of(8)) {
        return Err(format!("this RSA key has {bits} bits, and needs from {least} to {most}"));
    }
    RsaPublicKey::new_with_max_size(modulus, exponent, *most)
        .map_err(|cause| format!("this RSA key is unusable: {cause}"))
}

/// ssh-key's own check stops at 4,096 bits.
fn verify_rsa(key: &public::RsaPublicKey, text: &str, signature: &SshSig) -> Option<()> {
    let Algorithm::Rsa { hash: Some(hash) } = signature.algorithm() else { return None };
    let signed = SshSig::signed_data(NAMESPACE, signature.hash_alg(), text.as_bytes()).ok()?;
    let (key, proof) = (rsa_key(key).ok()?, Signature::try_from(signature.signature_bytes()).ok()?);
    match hash {
        HashAlg::Sha256 => VerifyingKey::<Sha256>::new(key).verify(&signed, &proof).ok(),
        HashAlg::Sha512 => VerifyingKey::<Sha512>::new(key).verify(&signed, &proof).ok(),
        _ => None,
    }
}
