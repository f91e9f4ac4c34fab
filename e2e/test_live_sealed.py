"""The link through a relay that meddles with it."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import Rickbrain
from live import Home, Host, is_trading, pair, tick_feed, until
from relay import TO_BRAIN, TO_MUSCLE, Meddling, Relay
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

Start = Callable[..., Host]


def test_a_frame_that_is_altered_repeated_or_injected_is_refused_and_nothing_is_lost(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    homes = Home(rickbrain, tmp_path / "muscle"), Home(rickbrain, tmp_path / "brain")
    with contextlib.closing(Relay("")) as relay:
        pair(*homes, relay.address)
        muscle = start(homes[0], "muscle", *tick_feed(tmp_path, 20))
        relay.target = muscle.address
        brain = start(homes[1], "brain")
        muscle.wait_for_status(lambda status: is_trading(status) and status["link"]["connected"])

        for way, receiver in [(TO_MUSCLE, muscle), (TO_BRAIN, brain)]:
            stale = relay.last_record[way]
            meddlings: dict[str, Meddling] = {
                "passed on": bytes,
                "altered": lambda record: record[:9] + bytes([record[9] ^ 1]) + record[10:],
                "repeated": lambda record: record * 2,
                "made up": lambda record: record[:5] + os.urandom(len(record) - 5) + record,
                "from an earlier connection": lambda record, stale=stale: stale + record,
                "left out": lambda record: b"",
            }
            for name, meddling in meddlings.items():
                connections, marks = relay.connections, [len(one.lines) for one in (muscle, brain)]
                since = len(receiver.lines)
                relay.meddling[way] = meddling
                if name == "passed on":
                    until(lambda: not relay.meddling)
                    later = len(relay.seen[way]) + 200
                    until(lambda way=way, later=later: len(relay.seen[way]) > later)
                    assert relay.connections == connections
                    continue
                refusal = receiver.wait_for("link_down", since)["message"]
                assert "cannot decrypt" in refusal, (way, name, refusal)
                for host, mark in zip((muscle, brain), marks, strict=True):
                    host.wait_for("link_up", mark)

        brain.stop()
        muscle.stop()
    copies = [home.heads() for home in homes]
    [of_brain] = [stream for stream in copies[0] if stream.startswith("brain")]
    assert len(copies[0]) == 2 and copies[0][of_brain] == copies[1][of_brain]
    assert homes[0].replays() and homes[1].replays()


def test_another_host_at_the_muscles_address_is_shown_no_token(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    real, brain, impostor = (
        Home(rickbrain, tmp_path / name) for name in ("real", "brain", "other")
    )
    # It would take the brain, and its commands, if they came.
    pair(impostor, brain, "127.0.0.1:1")
    listener = start(impostor, "muscle", *tick_feed(tmp_path, 1))
    pair(real, brain, listener.address)
    refusal = start(brain, "brain").wait_for("link_down")["message"]
    assert "the muscle's host key is not the paired one" in refusal
    assert "was sent nothing" in rickbrain.run("halt", "--config", brain.path, code=1).stderr
    assert listener.logged("link_up") + listener.logged("link_down") == []


def test_the_links_token_opens_nothing_in_clear_or_without_the_paired_key(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    home, brain, thief = (Home(rickbrain, tmp_path / name) for name in ("muscle", "brain", "thief"))
    muscle = start(home, "muscle", *tick_feed(tmp_path, 1))
    pair(home, brain, muscle.address)
    token = (brain.path / "secrets/link.token").read_text().strip()
    headers = {"Authorization": f"Bearer {token}"}
    with pytest.raises(InvalidStatus, match="426"):
        connect(f"ws://{muscle.address}/api/v1/link", additional_headers=headers, proxy=None)

    (thief.path / "peers.toml").write_bytes((brain.path / "peers.toml").read_bytes())
    copying = start(thief, "mirror", environment={"RICKBRAIN_LINK_TOKEN": token})
    assert "host key is not the paired one" in copying.wait_for("link_down")["message"]
    assert list(thief.log.glob("muscle-*/*")) == []
