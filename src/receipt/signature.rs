//! Signatures of receipts in OpenSSH's own format, each in a file beside its receipt.

use std::path::{Path, PathBuf};

use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

use crate::basics::{Error, Result, pattern, text};

/// Keeps a signature that was made for something else from passing for a receipt's.
const NAMESPACE: &str = "mustfail";
const FILE_LIMIT: u64 = 1 << 20;

pub fn file_for(receipt: &Path) -> PathBuf {
    receipt.with_added_extension("sig")
}

/// A private key that can sign.
pub struct Signer(PrivateKey);

impl Signer {
    pub fn read(path: &Path) -> Result<Self> {
        let unusable = |cause: &dyn std::fmt::Display| {
            Error::input(format!("cannot sign with {}: {cause}", path.display())).help(format!(
                "give an Ed25519 or P-256 key with no passphrase, or sign with `ssh-keygen -Y sign -n {NAMESPACE} -f KEY RECEIPT`"
            ))
        };
        let key =
            PrivateKey::from_openssh(lines_of(path)?.trim()).map_err(|cause| unusable(&cause))?;
        if key.is_encrypted() {
            return Err(unusable(&"it has a passphrase"));
        }
        key.sign(NAMESPACE, HashAlg::Sha512, b"")
            .map_err(|cause| unusable(&cause))?;
        Ok(Self(key))
    }

    pub fn sign(&self, bytes: &[u8]) -> String {
        let signature = self.0.sign(NAMESPACE, HashAlg::Sha512, bytes);
        signature
            .and_then(|signed| signed.to_pem(LineEnding::LF))
            .expect("the key has signed once")
    }
}

/// The keys in one of OpenSSH's lists of allowed signers, each with its names.
pub struct Signers(Vec<(String, PublicKey)>);

/// What a receipt's signature shows.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Signed {
    Good,
    Unsigned,
    /// Signed by a key that is not in the list.
    UnknownSigner,
    /// The receipt or the signature has changed.
    Bad,
}

impl Signers {
    pub fn read(path: &Path) -> Result<Self> {
        let mut signers = Vec::new();
        for (number, line) in lines_of(path)?.lines().enumerate() {
            if line.trim().is_empty() || line.trim_start().starts_with('#') {
                continue;
            }
            let fault = |cause| {
                Error::input(format!(
                    "{cause} in {}, line {}",
                    path.display(),
                    number + 1
                ))
                .help("a line is NAME KEY, with `namespaces=\"…\"` between them or nothing")
            };
            let words = Vec::from_iter(line.split_whitespace());
            let key_at = |at: usize| {
                Some((
                    at,
                    PublicKey::from_openssh(&words.get(at..at + 2)?.join(" ")).ok()?,
                ))
            };
            let (at, key) = key_at(1)
                .or(key_at(2))
                .ok_or_else(|| fault("no name and public key"))?;
            // To pass over a date or a certificate authority would accept more than the list does.
            let namespaces = match words[1]
                .strip_prefix("namespaces=\"")
                .and_then(|rest| rest.strip_suffix('"'))
            {
                _ if at == 1 => "*",
                Some(names) if !names.contains(['"', '!']) => names,
                _ => return Err(fault("an option that mustfail does not know")),
            };
            if namespaces
                .split(',')
                .any(|glob| pattern::fits(glob, NAMESPACE))
            {
                signers.push((words[0].to_owned(), key));
            }
        }
        Ok(Self(signers))
    }

    /// Checks a receipt's signature, and gives the signer's name if the key is in the list.
    pub fn check(&self, receipt: &Path, bytes: &[u8]) -> (Signed, Option<&str>) {
        let file = file_for(receipt);
        if !file.exists() {
            return (Signed::Unsigned, None);
        }
        let Some(signature) = lines_of(&file)
            .ok()
            .and_then(|pem| SshSig::from_pem(pem.trim()).ok())
        else {
            return (Signed::Bad, None);
        };
        match self
            .0
            .iter()
            .find(|(_, key)| key.key_data() == signature.public_key())
        {
            Some((name, key)) if key.verify(NAMESPACE, bytes, &signature).is_ok() => {
                (Signed::Good, Some(name))
            }
            Some((name, _)) => (Signed::Bad, Some(name)),
            None => (Signed::UnknownSigner, None),
        }
    }
}

fn lines_of(path: &Path) -> Result<String> {
    Ok(text::read_file(path, FILE_LIMIT)?.replace("\r\n", "\n"))
}
