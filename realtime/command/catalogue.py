"""`sideman styles`."""

from argparse import Namespace

from sideman.engine.band.patterns import PATTERNS
from sideman.models.store import styles as store


def styles(_: Namespace) -> int:
    print("Styles (--style):")
    for name in store.shipped_names():
        card = store.read_card(store.shipped_path(name))
        print(f"  {name:<9}{card['about']}{' (default)' * (name == store.DEFAULT)}")
        print(f"{'':11}Licence: {card['licence']}")
        for source in card["sources"]:
            print(f"{'':11}From {source['name']}: {source['credit']}; {source['licence']}")
    print("\nPatterns (--pattern):")
    for name, pattern in PATTERNS.items():
        print(f"  {name:<9}{pattern.about}")
    return 0
