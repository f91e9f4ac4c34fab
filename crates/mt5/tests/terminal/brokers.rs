//! Brokers of every kind: what the Expert Advisor tells of their symbols, and that they keep to it.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};

use hmac::{Hmac, Mac};
use rickbrain_events::*;
use sha2::Sha256;

use crate::rig::*;
use crate::terminal::SECRET;

/// On a euro account, where a yen is 0.00625.
const YEN: [&str; 5] = [
    "currency EUR",
    "symbol USDJPY forex 1 digits 3 contract 100000 rate 0.00625 leverage 100 volume_max 50 \
     tier_above 10 tier_leverage 20 swap_points 8 swap_short -20 triple_day 3 volume_limit 60 \
     freeze_points 5 commission_per_lot 2.5 fee_per_lot 0.5",
    "currencies USDJPY USD JPY",
    "sessions USDJPY 2 300 46800 2 50400 86400 3 0 86400",
    "quote USDJPY 149.99 150",
];

/// A caller that proves itself as the doctor does, and then speaks the protocol by hand.
struct Caller {
    rig: Rig,
    stream: TcpStream,
    heard: String,
}

impl Caller {
    fn new(habits: Habits, commands: &[&str]) -> Self {
        let mut rig = Rig::new(habits, TUESDAY);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        commands.iter().for_each(|command| rig.tell(command));
        rig.tell(format!("start {}", listener.local_addr().unwrap().port()));
        rig.step(TIMER);
        let (stream, _) = listener.accept().unwrap();
        stream.set_nonblocking(true).and_then(|()| stream.set_nodelay(true)).unwrap();
        let mut caller = Self { rig, stream, heard: String::new() };
        let hello = caller.listen("HELLO", 0).remove(0);
        let claim = format!("muscle {} 1", hello.rsplit(' ').next().unwrap());
        let proof = Hmac::<Sha256>::new_from_slice(SECRET.as_bytes()).unwrap().chain_update(claim);
        caller.say(&format!("CHALLENGE 1 {}", hex::encode(proof.finalize().into_bytes())));
        caller.listen("STATUS", 6);
        caller
    }

    fn say(&mut self, line: &str) {
        self.stream.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// The messages that start so, of those that come in that time.
    fn listen(&mut self, start: &str, seconds: u32) -> Vec<String> {
        let until = self.rig.now() + Span::seconds(seconds);
        let mut idles_at = self.rig.now();
        loop {
            // It ends when nothing more is waiting.
            self.stream.read_to_string(&mut self.heard).unwrap_err();
            if self.rig.now() >= until {
                break;
            }
            if self.heard.contains("BEAT\n") && self.rig.now() >= idles_at {
                idles_at = self.rig.now() + Span::seconds(5);
                self.say("IDLE");
            }
            self.rig.step(Span::from_millis(250));
        }
        let whole = self.heard.rfind('\n').map_or(0, |end| end + 1);
        let lines: String = self.heard.drain(..whole).collect();
        lines.lines().filter(|line| line.starts_with(start)).map(tidy).collect()
    }

    fn ask(&mut self, line: &str, start: &str) -> Vec<String> {
        self.say(line);
        self.listen(start, 1)
    }

    /// The return code of a buy of the smallest lot.
    fn try_buying(&mut self, id: u32) -> String {
        self.say("TRIAL 5001");
        let order = format!("ORDER {id} 9999999999999 USDJPY BUY 0.01 150 149 0 0 0");
        self.ask(&order, "RESULT")[0].split(' ').nth(2).unwrap().to_owned()
    }
}

/// Without the zeros that end a decimal.
fn tidy(line: &str) -> String {
    let tidy_field = |field: &str| {
        let figure = field.trim_end_matches([' ', ';', ':', ',']);
        let is_decimal = figure.contains('.') && figure.parse::<f64>().is_ok();
        let short =
            if is_decimal { figure.trim_end_matches('0').trim_end_matches('.') } else { figure };
        format!("{short}{}", &field[figure.len()..])
    };
    line.split_inclusive([' ', ';', ':', ',']).map(tidy_field).collect()
}

scenarios! {
    fn a_symbol_is_described_in_full_and_no_prices_follow(habits) {
        let mut caller = Caller::new(habits, &YEN);
        caller.rig.tell("open USDJPY buy 2 0 0");
        caller.listen("", 2);
        let expected = "SYMBOL USDJPY 3 0.001 100000 0.01 0.01 50 0 2 2 4 JPY SYMBOL_SWAP_MODE_POINTS \
            8 3 0.625 0.625 937.5 149.99 150 USD USD SYMBOL_CALC_MODE_FOREX -20 0 1 1 3 1 1 0 60 \
            0.005 127 0.02:18.75,0.04:37.5,0.09:84.38,0.19:178.13,0.39:365.63,0.78:731.25,\
            1.56:1462.5,3.12:2925,6.25:5859.38,12.5:21093.75,25:79687.5,50:196875 6 2 300\
            ;2 300 46800;2 50400 86400;3 0 86400";
        assert_eq!(caller.ask("DESCRIBE USDJPY", "SYMBOL"), [expected]);
        caller.rig.tell("quote USDJPY 151 151.01");
        assert!(caller.listen("", 12).iter().all(|line| line == "BEAT"));
        assert_eq!(caller.ask("DESCRIBE NO%20SUCH", "NO_SYMBOL"), ["NO_SYMBOL NO%20SUCH"]);
    }

    fn a_description_waits_ten_seconds_at_most_for_a_quote(habits) {
        let mut caller = Caller::new(habits, &["symbol LATE", "symbol NEVER"]);
        caller.say("DESCRIBE NEVER\nDESCRIBE LATE");
        assert_eq!(caller.listen("SYMBOL", 5), [""; 0]);
        caller.rig.tell("quote LATE 10 11");
        assert!(matches!(&caller.listen("SYMBOL", 1)[..], [terms] if terms.contains(" 10 11 ")));
        assert!(matches!(&caller.listen("SYMBOL", 5)[..], [terms] if terms.contains(" 127 % 0 0 0;")));
    }

    fn terms_come_again_when_margin_or_charges_change_but_not_with_the_price(habits) {
        let mut caller = Caller::new(habits, &["symbol GOLD contract 100 leverage 50", "quote GOLD 2000 2000"]);
        assert_eq!(caller.ask("WATCH GOLD 0 0 5", "SYMBOL").len(), 1);
        for (change, words) in [
            ("quote GOLD 2200 2200", None),
            ("symbol GOLD leverage 25", Some(",5:44000 ")),
            ("symbol GOLD tier_above 4 tier_leverage 10", Some(",5:57200 ")),
            ("open GOLD buy 0.5 0 0", Some(" 0 0.5 1100;")),
            ("symbol GOLD swap_short -3", Some("_CFD -3 ")),
        ] {
            caller.rig.tell(change);
            let terms = caller.listen("SYMBOL", 22);
            assert_eq!(terms.len(), words.iter().len(), "{change}");
            assert!(words.is_none_or(|words| terms[0].contains(words)), "{terms:?}");
        }
    }

    fn every_release_comes_with_a_code_that_is_not_translated(habits) {
        let release = format!("release {} USD high Nonfarm Payrolls", at("2026-01-14T13:30:00Z").millis());
        let mut caller = Caller::new(habits, &[&release, "set translated 1"]);
        caller.say("CALENDAR 1768300000 1769000000");
        let calendar = caller.listen("CALENDAR", 3).remove(0);
        let rows: Vec<Vec<_>> = calendar.split(';').map(|row| row.split(' ').collect()).collect();
        assert_eq!((&rows[1][4..], &rows[2][4..]), (&["1", "survey"][..], &["3", "nonfarm-payrolls"][..]));
        assert!(rows[2][3].starts_with("%d0%a1"));
    }
}

#[test]
fn ten_thousand_names_come_in_one_reply() {
    let symbols: Vec<_> =
        (0..10_000).map(|it| format!("symbol S;{it} listed {}", it % 2)).collect();
    let mut caller =
        Caller::new(Habits::Plain, &symbols.iter().map(|it| &it[..]).collect::<Vec<_>>());
    let names = caller.ask("NAMES", "NAMES");
    assert!(names.len() == 1 && names[0].starts_with("NAMES;BTCUSD 0;S%3b0 0;S%3b1 1;"));
    assert_eq!(names[0].matches(';').count(), 10_001);
}

#[test]
fn the_broker_enforces_each_limit_that_it_states() {
    let mut caller = Caller::new(Habits::Plain, &YEN);
    let changes = [
        ("symbol USDJPY listed 1 trade_mode 0", "10017"),
        ("symbol USDJPY trade_mode 2", "10043"),
        ("symbol USDJPY trade_mode 3", "10044"),
        ("symbol USDJPY trade_mode 1 order_mode 126", "10035"),
        ("symbol USDJPY order_mode 111", "10016"),
        ("symbol USDJPY order_mode 127 volume_limit 0.01", "10009"),
        ("symbol USDJPY trade_mode 4", "10034"),
        ("symbol USDJPY volume_limit 0 tier_above 0.01 tier_leverage 0.001", "10019"),
        ("sessions USDJPY 2 0 43200", "10018"),
    ];
    for (id, (change, retcode)) in (1..).zip(changes) {
        caller.rig.tell(change);
        assert_eq!(caller.try_buying(id), retcode, "{change}");
    }
    caller.rig.tell("quote USDJPY 148 148.01");
    assert_eq!(caller.rig.truth().positions.len(), 1, "no stop fires out of hours");
}

#[test]
fn the_broker_charges_in_the_accounts_currency_what_its_terms_say() {
    // From Tuesday to Monday is six nights, whether Wednesday counts for the weekend or not.
    for (terms, long, short) in [
        ("swap_mode 0", "0", "0"),
        ("swap_mode 1", "60", "-150"),
        ("swap_mode 4 triple_day -1", "96", "-240"),
        ("swap_mode 5", "249.97", "-625.01"),
    ] {
        let mut rig = YEN.iter().fold(Rig::new(Habits::Plain, TUESDAY), Rig::with);
        rig.tell(format!("symbol USDJPY {terms}"));
        rig.tell("open USDJPY buy 2 0 0");
        rig.tell("open USDJPY sell 2 0 0");
        rig.terminal.step(Span::days(6));
        let truth = rig.truth();
        let swaps: Vec<_> = truth.positions.iter().map(|held| held.swap).collect();
        assert_eq!(swaps, [long, short].map(|swap| swap.parse::<Money>().unwrap()), "{terms}");
        // Each has paid 6 in charges, and 12.50 in spread.
        assert_eq!(truth.equity, dollars(100_000 - 37) + swaps[0] + swaps[1]);
        assert_eq!(truth.margin, Money::new(374_988, 2));
    }
}
