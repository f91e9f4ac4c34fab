//! A config that is edited while the account is open.

use rickbrain_config::Config;
use rickbrain_events::*;

use crate::desk::listing;
use crate::rig::{COIN, Rig, TOKEN, config, v};
use crate::trader::OUTSIDER;

fn edit(rig: &mut Rig, changes: &str) {
    rig.config = config("ftmo-swing", changes);
    rig.start();
}

#[test]
fn a_tighter_limit_applies_unless_it_would_liquidate_at_once() {
    let mut rig = Rig::with("");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy_by_hand(COIN, "10", "9000");
    rig.price("9750");
    edit(&mut rig, "max_daily_loss_pct: 0.04");
    rig.assert_floors("96000", "90000");

    edit(&mut rig, "max_daily_loss_pct: 0.02");
    rig.assert_floors("96000", "90000");
    assert_eq!((rig.halts(), recorded!(rig, Breached), rig.held().len()), (vec![], vec![], 1));
    assert_eq!((rig.refusal_of(TOKEN), rig.alerts()), ("in_doubt", vec!["floor_near", "in_doubt"]));

    rig.price("9950");
    rig.wait(Span::days(1));
    rig.assert_floors("96000", "90000");
    let open = rig.account().positions[0];
    rig.by_hand(COIN, Action::Close { position: open.ticket, volume: open.volume });
    rig.assert_floors("98000", "90000");
}

#[test]
fn a_floor_that_starts_to_trail_trails_from_the_accounts_own_peak() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.price("10400");
    rig.price("10000");
    edit(&mut rig, "drawdown_type: trailing");
    rig.assert_floors("95000", "90800");
}

#[test]
fn another_zone_does_not_start_the_day_again() {
    let mut rig = Rig::with("");
    rig.earn("-2000");
    edit(&mut rig, "daily_reset_zone: '-12:00'");
    rig.earn("-1000");
    rig.assert_floors("95000", "90000");
}

#[test]
fn an_exit_is_taken_under_any_config_hash() {
    for by_heartbeat in [false, true] {
        let mut rig = Rig::with("");
        rig.buy();
        let exit = rig.signal(COIN, State::Flat);
        edit(&mut rig, "max_signal_age_min: 4");
        let Signal { strategy, config_hash, .. } = exit;
        let beat = Heartbeat { strategy, config_hash, states: vec![(COIN, State::Flat)] };
        rig.tell(if by_heartbeat { Event::Heartbeat(beat) } else { Event::Signal(exit) });
        rig.assert_holds("2", "9750");
    }
}

#[test]
fn a_position_keeps_its_spec_when_config_loses_it() {
    let mut rig = Rig::with("");
    rig.buy();
    let mut text = rig.config.text().clone();
    text.compliance = text.compliance.replace("  COIN:", "  OTHER:");
    rig.config = Config::parse(&text).unwrap();
    (0..2).for_each(|_| rig.start());
    rig.price("11450");
    rig.assert_holds("1", "10000");
    rig.price("10000");
    assert_eq!(rig.refusal_of(COIN), "unknown_symbol");
}

#[test]
fn an_initial_balance_that_was_corrected_under_the_first_rules_stays_corrected() {
    let mut rig = Rig::with("");
    edit(&mut rig, "initial_balance: 101000");
    for record in &mut rig.log {
        if let Event::Started(started) = &mut record.event {
            started.rules_revision = RulesRevision::FIRST;
        }
    }
    rig.start();
    rig.assert_floors("94950", "90900");
}

#[test]
fn an_account_that_began_with_another_balance_stays_unopened_when_a_deal_comes() {
    let mut rig = Rig::with("");
    rig.log.clear();
    rig.config = config("ftmo-swing", "initial_balance: 200000");
    rig.tamper(|_| None);
    rig.start();
    let (shown, zero) = (rig.account(), Money::ZERO);
    let (login, time, kind) = (shown.account.login, rig.now, DealKind::Transfer);
    let deposit = Deal {
        login,
        ticket: Ticket(1),
        time,
        kind,
        profit: shown.balance,
        commission: zero,
        swap: zero,
    };
    rig.tell(Event::Deal(deposit));
    rig.tell(Event::BrokerSnapshot(shown));
    rig.tell(Event::Deal(Deal { ticket: Ticket(2), profit: v("293"), ..deposit }));
    assert_eq!((recorded!(rig, AccountOpened), rig.halts()), (vec![], vec![]));
}

fn reload(rig: &mut Rig, config: Config) {
    rig.config = config;
    rig.tell(Event::ConfigLoaded(rig.config.record()));
    rig.command(Command::Reload);
}

#[test]
fn a_reload_judges_a_limit_as_a_start_does_and_asks_the_broker_nothing() {
    let mut rig = Rig::with("");
    rig.buy_by_hand(COIN, "10", "9000");
    rig.price("9750");
    let asked = recorded!(rig, BrokerQueried).len();
    for limit in ["0.04", "0.02"] {
        reload(&mut rig, config("ftmo-swing", &format!("max_daily_loss_pct: {limit}")));
        rig.assert_floors("96000", "90000");
        assert_eq!((rig.held().len(), recorded!(rig, BrokerQueried).len()), (1, asked));
    }
    rig.price("9630");
    assert_eq!((rig.halts(), rig.held()), (vec![HaltKind::Daily], vec![]));
}

#[test]
fn a_reloaded_ban_on_weekends_binds_an_open_position_at_once() {
    let mut rig = Rig::of("ftmo-swing", "", "2025-01-17T12:00:00Z");
    rig.buy();
    rig.wait_until(v("2025-01-17T20:55:00Z"));
    assert_eq!(rig.held().len(), 1);
    reload(&mut rig, config("ftmo-swing", "close_on_friday_eod: true"));
    assert_eq!(rig.held(), []);
}

#[test]
fn a_symbol_that_was_only_watched_may_be_traded_once_a_reload_lists_it() {
    let mut rig = Rig::with("");
    rig.tell(Event::WatchAdded(WatchAdded { symbol: COIN }));
    for (symbols, refusal) in [("", Some(Refusal::NotWatched)), (", symbols: [COIN]", None)] {
        let text = format!("- {{ name: outsider, http: true{symbols} }}");
        reload(&mut rig, listing(&config("ftmo-swing", ""), &text));
        rig.heartbeat(OUTSIDER);
        assert_eq!(rig.try_buy(COIN), refusal);
    }
}
