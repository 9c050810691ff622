"""Several cards, dead ones, and the providers that need hardware, for which providers.c stands in."""

import os
from pathlib import Path
from unittest.mock import ANY

from harness import BUILD
from hosts import HostsTest

PAIR = "-H host1,host2"
MIB = 1 << 20


class Cards(HostsTest):
    def on_cards(self, options, parts, provider="efa", **env):
        """The card and the bytes read of each endpoint, and what else was printed."""
        env |= {"LD_LIBRARY_PATH": str(BUILD / "tests/transport/providers"), "FI_PROVIDER": provider}
        lines = self.lines(options, parts, **{"TUTTI_TRANSPORTS": "shm,ofi,tcp", "FI_TCP_IFACE": "eth0"} | env)
        reads = [tuple(map(int, line.split()[1::2])) for line in lines if line.startswith("card ")]
        return reads, [line for line in lines if line.startswith("tutti:")]

    def test_each_provider_gets_what_it_needs_and_is_closed(self):
        for provider in ("opx", "cxi", "efa", "verbs;ofi_rxm"):
            self.assertEqual(self.on_cards(PAIR, "talk", provider), ([(0, ANY)] * 2, []), provider)

    def test_ranks_take_turns_over_the_cards(self):
        reads, _ = self.on_cards("-H host1:2,host2:2", "talk_at_length", STAND_IN_CARDS="2")
        self.assertEqual([card for card, size in reads if size >= 20 * MIB], [0, 0, 1, 1])

    def test_lone_rank_stripes_over_all(self):
        reads, said = self.on_cards(PAIR, "talk_at_length", STAND_IN_CARDS="3")
        self.assertEqual(([card for card, size in reads if size > MIB], said), ([0, 0, 1, 1, 2, 2], []))

    def test_dead_card_is_passed_over_with_one_notice(self):
        for card, notice in (("0", "goes on over tcp"), ("1", "leaves out a card")):
            _, (line,) = self.on_cards(
                PAIR, "talk_at_length", STAND_IN_CARDS="2", STAND_IN_DEAD_CARD=card, TUTTI_CONNECT_TIMEOUT="2"
            )
            self.assertIn(notice, line)

    def test_dynamic_window_is_read_by_the_card(self):
        self.assertEqual(self.on_cards(PAIR, "get_from_a_dynamic_window"), ([(0, 6 * MIB)] * 2, []))

    def test_tcp_stripes_over_equal_interfaces(self):
        self.output("mount", "-t", "tmpfs", "tmpfs", "/sys/class")
        self.addCleanup(self.output, "umount", "/sys/class")
        self.on("host1", "ip link add eth1 type veth peer name eth1 netns host2")
        for number in (1, 2):
            self.on(f"host{number}", f"ip address add 10.8.0.{number}/24 dev eth1")
            self.on(f"host{number}", "ip link set eth1 up")
            Path(f"/sys/class/net/eth{number - 1}/device").mkdir(parents=True)
            Path(f"/sys/class/net/eth{number - 1}/speed").write_text("25000\n")
        self.assertEqual(self.lines(PAIR, "talk_at_length"), [])
        table = self.output(os.environ["HOST_LINK"], "on", "host1", "cat", "/proc/net/dev")
        received = [int(line.split(":")[1].split()[0]) for line in table.splitlines() if "eth" in line]
        self.assertGreater(min(received), 4 * MIB)
