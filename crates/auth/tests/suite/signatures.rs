//! Only a listed key's signature of this very text counts.

use rickbrain_auth::approvals::*;

use crate::support::*;

#[test]
fn nothing_else_stands_in_and_the_request_stays_armed() {
    let site = Site::new();
    let armed = site.arm();
    let refused = |signature: &str| refusal(site.approve(&armed, signature));
    assert_eq!(refusal(site.claim(&armed, None, NOON)), Refusal::Unsigned);
    for text in ["", "Bearer 0123456789abcdef", &armed.approval.to_string(), &armed.text] {
        assert_eq!(refused(text), Refusal::NotASignature);
    }
    assert!(matches!(refused(&sign_as(&key(2), NAMESPACE, &armed.text)), Refusal::UnknownKey(_)));
    assert_eq!(
        refused(&sign_as(&key(1), "git", &armed.text)),
        Refusal::OtherNamespace("git".into())
    );
    let retyped = armed.text.replace('\n', "\r\n");
    assert_eq!(refused(&sign_as(&key(1), NAMESPACE, &retyped)), Refusal::OtherText);
    assert_eq!(site.types(), ["approval_armed"]);
    // A signature that came by mail or through Windows is still the same signature.
    site.approve(&armed, &format!("\r\n{} ", sign(&armed).replace('\n', "\r\n"))).unwrap();
}

#[test]
fn the_options_of_a_line_are_obeyed() {
    let (site, public) = (Site::new(), key(1).public_key().to_openssh().unwrap());
    let signature = sign_as(&key(1), NAMESPACE, "text");
    for (options, is_allowed) in [
        ("", true),
        ("namespaces=\"git,rickbrain\",valid-after=\"20250101\"", true),
        ("valid-before=20260101Z", true),
        ("namespaces=\"git\"", false),
        ("namespaces=\"*,!rickbrain\"", false),
        ("valid-before=\"202501011200\"", false),
        ("valid-after=20260101", false),
        ("cert-authority", false),
    ] {
        site.write(SIGNERS_FILE, &format!("\u{feff}# ours\r\n\r\nann\t{options} {public} a b\r\n"));
        let signers = Signers::of_config(site.root.path()).unwrap();
        assert_eq!(signers.verify("text", &signature, NOON).is_ok(), is_allowed, "{options}");
    }
    for (text, cause) in [
        (public.clone(), "line 1: put the operator's name before the key"),
        (format!("\nann no-touch {public}"), "line 2: unknown option `no-touch`"),
        ("ann ssh-ed25519 AAAA".to_owned(), "line 1: expected a name, then a public key"),
        ("# nobody".to_owned(), "it lists nobody"),
    ] {
        site.write(SIGNERS_FILE, &text);
        let error = Signers::of_config(site.root.path()).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
