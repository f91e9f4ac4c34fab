"""What somebody between the hosts of a real account can read."""

import contextlib

from relay import TO_BRAIN, Relay
from stand import HOUR_MS, SECOND_MS, Stand, milliseconds

START_MS = milliseconds("2025-06-03T08:00:05Z")


def test_a_relay_finds_no_token_login_or_rule(stand: Stand) -> None:
    stand.configure(mode="shadow", backfill_hours=1)
    brain_home = stand.pair_brain()
    stand.open_terminal(START_MS)
    stand.tell("symbol BTCUSD")
    times = range(START_MS - HOUR_MS, START_MS + HOUR_MS, SECOND_MS)
    stand.tape("BTCUSD", ((time_ms, 60_000, 60_015) for time_ms in times))
    stand.tell(f"start {stand.terminal_port}")
    with contextlib.closing(Relay(f"127.0.0.1:{stand.api_port}")) as relay:
        muscle = stand.start_muscle()
        brain = stand.start("brain", brain_home, "--muscle", relay.address)
        stand.follow_until(lambda: stand.status()["stage"] == "running", "the hosts to meet")
        stand.await_terminal()
        stand.follow(stand.now_ms + 60 * SECOND_MS, SECOND_MS)
        stand.stop(muscle)
        stand.stop(brain)

    copy = stand.run("log", "show", "--log", brain_home / "log", "--json")
    crossed = ["Test Broker-Demo", "STATUS 5001", "max_daily_loss_pct", "initial_balance"]
    assert [text for text in crossed if text not in copy] == []
    token = (brain_home / "secrets/link.token").read_text().strip()
    assert len(relay.seen[TO_BRAIN]) > 10_000
    assert [text for text in [token, "Authorization", *crossed] if relay.holds(text)] == []
