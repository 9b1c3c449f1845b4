"""Two homes behind routers that let nothing in, and one public member with no device."""

from harness import assert_works_for
from networks import PORT, NatBed, ping


def two_homes(lab, nat, *public_flags):
    bed = NatBed(lab, nat)
    public = bed.public.node("public", *public_flags)
    ada = bed.a.node("ada", join=public)
    bob = bed.b.node("bob", join=public, donor=True)
    assert bob.ask("status")["relays"] == 1  # as soon as it is ready
    return bed, public, ada, bob


def test_cone_routers_are_punched_and_the_link_outlives_its_broker(lab):
    bed, public, ada, bob = two_homes(lab, "cone")
    assert_works_for(ada, bob)
    assert ping(ada, bob)["route"] == ping(bob, ada)["route"] == "punched"
    assert ping(ada, public)["route"] == "direct"

    # Only what passed the dial-back test is advertised.
    assert ada.ask("status")["addresses"] == bob.ask("status")["addresses"] == []
    assert f"{bed.public_ip}:{PORT}" in public.ask("status")["addresses"]
    assert public.ask("status")["circuits"] == 0

    public.kill()
    assert_works_for(ada, bob)


def test_symmetric_routers_are_relayed_and_again_after_the_relay_restarts(lab):
    _, public, ada, bob = two_homes(lab, "symmetric", "--max-relay", "2M")
    assert_works_for(ada, bob)
    answer = ping(ada, bob, "--bytes", 2_000_000)
    assert (answer["route"], answer["bytes"]) == ("relayed", 2_000_000)
    assert answer["bytes_per_second"] < 2_500_000  # a slow machine only lowers it
    assert public.ask("status")["circuits"] == 1

    public.kill()
    public.start()
    assert_works_for(ada, bob)
    assert ping(bob, ada)["route"] == "relayed"


def test_a_home_finds_the_only_public_member_again_after_a_clean_restart(lab):
    bed = NatBed(lab, "cone")
    public = bed.public.node("public")
    bob = bed.b.node("bob", join=public, donor=True)
    public.stop()
    bob.wait_until_sees(public, "left")
    public.start()
    assert_works_for(public, bob)
