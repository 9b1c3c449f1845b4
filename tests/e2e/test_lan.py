"""Machines on one switch, with the faults of real LANs."""

import pytest

from harness import assert_works_for, wait_for
from networks import PORT, Lan, ping, readdressed


@pytest.fixture
def lan(lab):
    return Lan(lab)


def without_multicast(lan, address):
    machine = lan.machine(address)
    machine.drop("meta l4proto udp")
    return machine


def wait_until_advertises(node, address):
    wait_for(lambda: address in node.ask("status")["addresses"], f"{node.name} has {address}")


def test_a_dead_first_address_does_not_hold_up_a_join(lan):
    dead = lan.machine("192.0.2.9/24")
    dead.drop("meta l4proto tcp")
    founder = without_multicast(lan, "192.0.2.1/24").node("founder")
    machine = without_multicast(lan, "192.0.2.2/24")
    machine.node("newcomer", join=readdressed(founder.invite(), "192.0.2.9", "192.0.2.1"))
    # It has joined before TCP's third SYN to the dead address, which leaves after 2 or 3 s.
    assert dead.dropped() in (1, 2)


def test_the_beacon_finds_a_member_when_every_invited_address_is_dead(lan):
    lan.machine("192.0.2.9/24").drop("meta l4proto tcp")
    lan.machine("192.0.2.8/24")  # refuses at once
    founder = lan.machine("192.0.2.1/24").node("founder")
    lan.machine("192.0.2.2/24").node("member", join=founder)
    for number, dead in ((3, "192.0.2.9"), (4, "192.0.2.8")):
        invitation = readdressed(founder.invite(), dead)
        newcomer = lan.machine(f"192.0.2.{number}/24").node(f"new{number}", join=invitation)
        assert ping(newcomer, founder)["route"] == "direct"


def test_everything_works_with_multicast_blocked(lan):
    machines = [without_multicast(lan, f"192.0.2.{number}/24") for number in (1, 2, 3)]
    founder = machines[0].node("founder")
    donor = machines[1].node("donor", join=founder, donor=True)
    laptop = machines[2].node("laptop", join=founder)
    assert_works_for(laptop, donor)
    assert ping(laptop, donor)["route"] == "direct"
    assert all(machine.dropped() > 0 for machine in machines)


def test_a_node_that_advertises_an_address_nobody_can_dial_still_gets_work(lan):
    lan.machine("192.0.2.9/24").drop("meta l4proto tcp")
    founder = without_multicast(lan, "192.0.2.1/24").node("founder")
    firewalled = without_multicast(lan, "192.0.2.2/24")
    firewalled.drop(f"tcp dport {PORT}")
    donor = firewalled.node("donor", "--advertise", f"192.0.2.9:{PORT}", join=founder, donor=True)
    laptop = without_multicast(lan, "192.0.2.3/24").node("laptop", join=founder)
    assert_works_for(laptop, donor)
    assert donor.ask("status")["addresses"] == []


def test_a_swarm_with_only_ipv6(lan):
    founder = lan.machine("2001:db8::1/64").node("founder")
    donor = lan.machine("2001:db8::2/64").node("donor", join=founder, donor=True)
    by_beacon = readdressed(founder.invite(), "2001:db8::9")
    laptop = lan.machine("2001:db8::3/64").node("laptop", join=by_beacon)
    wait_until_advertises(donor, f"[2001:db8::2]:{PORT}")
    assert_works_for(laptop, donor)
    assert ping(laptop, donor)["route"] == "direct"


@pytest.mark.parametrize("restarted", [True, False])
def test_a_node_is_found_again_after_its_address_changes(lan, restarted):
    founder = without_multicast(lan, "192.0.2.1/24").node("founder")
    machine = without_multicast(lan, "192.0.2.2/24")
    rover = machine.node("rover", join=founder)
    wait_until_advertises(rover, f"192.0.2.2:{PORT}")

    if restarted:
        rover.kill()
    machine.sh("ip address flush dev eth0; ip address add 192.0.2.22/24 dev eth0")
    if restarted:
        rover.start()
    wait_until_advertises(rover, f"192.0.2.22:{PORT}")
    assert f"192.0.2.2:{PORT}" not in rover.ask("status")["addresses"]
    newcomer = without_multicast(lan, "192.0.2.3/24").node("newcomer", join=founder)
    assert ping(newcomer, rover)["route"] == "direct"
