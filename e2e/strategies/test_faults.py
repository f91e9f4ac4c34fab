"""A backtest of a program that misbehaves says where, and gives no result."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import Rickbrain
from programs import FIRST_LINE, TRADER, write_bars, write_program

Run = Callable[..., subprocess.CompletedProcess[str]]


@pytest.fixture
def run(rickbrain: Rickbrain, tmp_path: Path) -> Run:
    prices = write_bars(tmp_path / "btc.csv", days=3)

    def backtest(body: str, *options: object, code: int = 0) -> subprocess.CompletedProcess[str]:
        program = write_program(tmp_path / "mine.py", body)
        data = (prices, "--symbol", "BTCUSD")
        return rickbrain.run("backtest", *data, "--strategy", program, *options, code=code)

    return backtest


def on_bar(statement: str) -> str:
    return f"def on_bar(self, market):\n    {statement}\n"


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("sys.exit(3)", "SystemExit: 3"),
        ("while True: pass", "no answer within 1 s"),
        ("time.sleep(60)", "no answer within 1 s"),
        ("while True: market.cancel()", "over 16 instructions for BTCUSD"),
        ("market.buy(stop=float('nan'))", "stop is nan"),
        ("market.buy(stop=market.bars.close)", "stop must be one number"),
        ("market.buy(stop=1, risk_pct=2)", "write 0.005 for 0.5%"),
        ("market.buy(stop=1, take_profit=2)", "unexpected keyword argument 'take_profit'"),
        ("market.sma(21)", "raise `history`"),
        ("market.bars.close[-1] = 0", "read-only"),
        ("market.note(all='x' * 5000)", "4096 bytes"),
        ("if market is", "SyntaxError"),
    ],
)
def test_a_failure_points_at_the_users_line(run: Run, statement: str, words: str) -> None:
    done = run(on_bar(statement), "--set", "strategies.mine.answer_seconds=1", code=1)
    assert f'mine.py", line {FIRST_LINE + 1}' in done.stderr and words in done.stderr
    assert "_serve.py" not in done.stderr and done.stdout == ""


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("print('last words'); os.kill(os.getpid(), signal.SIGKILL)", "SIGKILL"),
        ("os.kill(os.getpid(), signal.SIGSTOP)", "no answer within 1 s"),
        ("self.memory['set'] = {1}", "self.memory must be JSON"),
        ("self.memory['all'] = 'x' * 70_000", "65536 bytes"),
    ],
)
def test_a_failure_without_a_line_names_its_bar(run: Run, statement: str, words: str) -> None:
    done = run(on_bar(statement), "--set", "strategies.mine.answer_seconds=1", code=1)
    assert "the bar that closed 2025-03-03T20:00:00" in done.stderr and words in done.stderr


def test_what_it_prints_changes_no_result(run: Run) -> None:
    quiet = run(TRADER, "--json")
    loud = run(TRADER + "    print('{\"trades\": 0}' * 2_000)\n", "--json")
    assert loud.stderr.count('{"trades": 0}') > 50_000
    assert quiet.stdout.partition('"decisions_hash"')[2][:80] in loud.stdout
    assert '"trades":0}' not in loud.stdout.replace(" ", "")


def test_a_thousand_lots_are_cut_to_the_accounts_risk(
    rickbrain: Rickbrain, run: Run, tmp_path: Path
) -> None:
    greedy = "market.position or market.buy(stop=market.bars.close[-1] - 5_000, lots=1_000)"
    done = run(on_bar(greedy), "--log", tmp_path / "log")
    shown = ("log", "show", "--log", tmp_path / "log", "--type", "risk_approved")
    (approved,) = (record["data"] for record in rickbrain.json_lines(*shown))
    assert (approved["wanted"], approved["volume"]) == (1_000, 0.19)
    assert "1  made smaller by" in done.stdout


def test_it_gets_none_of_the_hosts_secrets(run: Run, monkeypatch: pytest.MonkeyPatch) -> None:
    for name in ("RICKBRAIN_TOKEN", "SMTP_PASS", "MY_BROKER_KEY"):
        monkeypatch.setenv(name, "hush-hush")
    told = run(on_bar("print(dict(os.environ))")).stderr
    assert "'PATH'" in told and "hush-hush" not in told and "RICKBRAIN_KEY" not in told


def test_a_breakpoint_stops_the_clock(rickbrain: Rickbrain, tmp_path: Path) -> None:
    program = write_program(
        tmp_path / "mine.py",
        """
        def on_bar(self, market):
            if not self.memory:
                breakpoint()
                self.memory["seen"] = True
        """,
    )
    command = [rickbrain.path, "backtest", write_bars(tmp_path / "btc.csv", days=1), "--strategy"]
    command += [program, "--symbol=BTCUSD", "--set=strategies.mine.answer_seconds=1"]
    typed = "!time.sleep(2.5)\np market.symbol.lower()\nc\n"
    done = subprocess.run(command, input=typed, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0 and "'btcusd'" in done.stderr


def test_a_wrong_parameter_is_named(run: Run) -> None:
    body = "period = Param(10)\n" + on_bar("pass")
    assert "no parameter `peroid`; it has [period]" in run(body, "--param=peroid=5", code=1).stderr
    assert "period is like 10" in run(body, "--param=period=2.5", code=1).stderr


def test_a_missing_python_is_named(run: Run, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("RICKBRAIN_PYTHON", "/nowhere/python")
    assert "install Python with NumPy" in run(TRADER, code=1).stderr
