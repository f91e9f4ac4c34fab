//! Whatever bytes come from the Expert Advisor's socket, and however they are cut up.
#![cfg(test)]

use hmac::{Hmac, Mac};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rickbrain_config::{Config, Preset};
use rickbrain_events::engine::Engine;
use rickbrain_events::*;
use rickbrain_mt5::{Gateway, Past, Settings};
use rickbrain_muscle::Muscle;
use rickbrain_node::Now;
use sha2::Sha256;

const SECRET: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
const TIME: Timestamp = Timestamp::from_millis(1_768_298_410_000);
const NOW: Now = Now { at: TIME, wall: TIME };

/// One message of each kind.
const SPEECH: &str = include_str!("speech.txt");
const ODD_FIELDS: [&str; 14] = [
    "",
    "0",
    "-1",
    "255",
    "0.00000001",
    "92233720368",
    "-92233720368",
    "9223372036854775807",
    "-9223372036854775808",
    "1e300",
    "nan",
    "%ff%",
    ";",
    "\n",
];

fn config() -> Config {
    static CONFIG: std::sync::LazyLock<Config> =
        std::sync::LazyLock::new(|| Config::parse(&Preset::DEFAULT.text()).unwrap());
    CONFIG.clone()
}

fn dialled() -> Gateway {
    let settings = Settings {
        mode: ExecutionMode::Active,
        account: Some(Account { login: 5001, server: "Demo".to_owned() }),
        symbols: vec![BTC],
        backfill_bars: 100,
        secret: SECRET.parse().unwrap(),
        waiver: None,
        is_approved: true,
    };
    let mut gateway = Gateway::new(settings, config(), Past::default(), NOW);
    gateway.want_charts(&[ChartWanted { symbol: BTC, timeframe: Timeframe::H1, bars: 2 }]);
    gateway.wire().open(TIME, [9; 16]);
    gateway
}

fn hello(nonce: u8) -> String {
    let claim = format!("expert abc {}", hex::encode([nonce; 16]));
    let proof = Hmac::<Sha256>::new_from_slice(SECRET.as_bytes()).unwrap().chain_update(claim);
    format!("HELLO 2 abc\nPROOF {}\n", hex::encode(proof.finalize().into_bytes()))
}

fn hear<'a>(gateway: &mut Gateway, pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<Event> {
    let mut events = Vec::new();
    for piece in pieces {
        gateway.wire().receive(TIME, piece);
        events.extend(std::iter::from_fn(|| gateway.next_event(NOW)));
    }
    events
}

fn hear_whole(speech: &str) -> Vec<Event> {
    hear(&mut dialled(), [(hello(9) + speech).as_bytes()])
}

#[test]
fn each_message_but_ticks_is_recorded_before_what_is_read_from_it() {
    let kinds: Vec<_> = hear_whole(SPEECH).iter().map(|event| event.name().to_owned()).collect();
    let expected = "terminal_said zone_confirmed terminal_connected terminal_said \
        symbol_specified symbol_described terminal_said bar bar tick tick terminal_said chart_history \
        terminal_said alert terminal_said calendar terminal_said terminal_said order_result terminal_said deal deal terminal_said \
        order_result terminal_said broker_snapshot tick";
    assert_eq!(kinds.join(" "), expected);
}

#[test]
fn nothing_is_read_without_this_connections_proof() {
    for opening in [String::new(), "HELLO 2 abc\n".to_owned(), hello(8), "x".repeat(300)] {
        let mut gateway = dialled();
        let events = hear(&mut gateway, [opening.as_bytes(), SPEECH.as_bytes()]);
        assert!(events.iter().all(|event| matches!(event, Event::Alert(_))), "{events:?}");
        assert!(!gateway.wire().is_open());
    }
}

#[test]
fn a_flood_of_small_alerts_does_not_hide_the_wrong_account() {
    let mut gateway = dialled();
    let status = SPEECH.split_inclusive('\n').next().unwrap();
    let missing: String = (0..100).map(|number| format!("NO_SYMBOL S{number}\n")).collect();
    let alerts = |events: Vec<Event>| -> Vec<_> {
        events.into_iter().filter(|event| matches!(event, Event::Alert(_))).collect()
    };
    let flood = alerts(hear(&mut gateway, [(hello(9) + status + &missing).as_bytes()]));
    assert_eq!(flood.len(), 32);
    let grave = alerts(hear(&mut gateway, [status.replace("5001", "5002").as_bytes()]));
    assert!(format!("{grave:?}").contains("it is on account 5002"), "{grave:?}");
}

#[test]
fn a_line_without_end_is_cut_off() {
    let (mut gateway, opening) = (dialled(), hello(9) + SPEECH);
    let flood = std::iter::repeat_n(&[b'7'; 1 << 16][..], 65);
    let last = hear(&mut gateway, [opening.as_bytes()].into_iter().chain(flood)).pop();
    assert!(matches!(last, Some(Event::BrokerLost(lost)) if lost.reason.contains("4194304 bytes")));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 256,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn fragments_read_as_the_whole(sizes in prop::collection::vec(1..90_usize, 1..20)) {
        let bytes = (hello(9) + SPEECH).into_bytes();
        let mut rest = &bytes[..];
        let pieces = sizes.iter().cycle().map_while(|&size| {
            rest.split_off(..size.min(rest.len())).filter(|piece| !piece.is_empty())
        });
        prop_assert_eq!(hear(&mut dialled(), pieces), hear_whole(SPEECH));
    }

    #[test]
    fn a_cut_off_message_is_not_read_at_all(cut in 0..SPEECH.len()) {
        let whole_lines = SPEECH[..cut].rfind('\n').map_or(0, |end| end + 1);
        let mut gateway = dialled();
        let mut events = hear(&mut gateway, [(hello(9) + &SPEECH[..cut]).as_bytes()]);
        gateway.wire().open(TIME, [9; 16]);
        events.extend(hear(&mut gateway, [hello(9).as_bytes(), b"BEAT\n"]));
        events.retain(|event| !matches!(event, Event::TerminalLost(_) | Event::BrokerLost(_)));
        prop_assert_eq!(events, hear_whole(&SPEECH[..whole_lines]));
    }

    #[test]
    fn no_field_can_stop_the_gateway_or_the_muscle(
        changes in prop::collection::vec((any::<Index>(), select(&ODD_FIELDS[..])), 1..4),
    ) {
        let mut fields: Vec<_> = SPEECH.split_inclusive([' ', ';', '\n']).map(str::to_owned).collect();
        for (index, odd) in changes {
            let field = index.get_mut(&mut fields);
            field.replace_range(..field.len() - 1, odd);
        }
        let mut engine = Engine::new(StreamId::new(Role::Muscle, 1), Muscle::default());
        let (version, source, trade_from) = (String::new(), String::new(), TIME);
        let started = Started { version, nonce: 1, mode: Mode::Live, trade_from, source, rules_revision: RulesRevision::CURRENT };
        let start = [Event::ConfigLoaded(config().record()), Event::Started(started)];
        let (mut gateway, bytes) = (dialled(), hello(9) + &fields.concat());
        let events = hear(&mut gateway, [bytes.as_bytes()]);
        gateway.poll(NOW, Muscle::default().bridge());
        // Whoever is hung up on is told why, and so is the operator.
        let is_told = matches!(events.last(), Some(Event::Alert(_)));
        prop_assert!(gateway.wire().is_open() || is_told);
        for event in start.into_iter().chain(events) {
            prop_assert!(engine.input(TIME, event).is_ok());
        }
    }
}
