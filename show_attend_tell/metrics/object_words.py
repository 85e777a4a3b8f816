"""Which words of a caption name which of COCO's 80 kinds of object.

The names and the rules are CHAIR's: Rohrbach et al., "Object Hallucination in Image Captioning",
2018, github.com/LisaAnne/Hallucination. Its misspellings are kept, so that scores can be compared.
Its code misses a few names of its own list, above all "bus", which it takes for a plural. These
count here.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

# Each kind, and then its other names. A few plurals that inflect gets wrong are among them.
_NAMES = """
person: adult, baby, baker, bicyclist, biker, boy, bride, buyer, caller, camper, chef, child,
    children, cop, cowboy, coworker, doctor, drinker, driver, father, female, foreigner, gentleman,
    girl, grandchild, groom, guy, hunter, kid, lady, male, man, mother, offender, officer,
    passenger, patient, people, pitcher, player, policeman, politician, rider, serviceman, shopper,
    sister, skateboarder, skater, skier, snowboarder, soldier, solider, student, teenager, thief,
    traveler, trespasser, villager, walker, woman, worker,
    gentlemen, grandchildren, thieves
bicycle: bike, minibike, trike, unicycle
car: automobile, cab, coupe, hatchback, jeep, limo, minivan, sedan, suv, taxi, taxicab, van
motorcycle: moped, motor bike, motor cycle, motorbike, scooter
airplane: air plane, airbus, aircraft, biplane, jet, jetliner, monoplane, plane, seaplane
bus: minibus, trolley
train: caboose, locomotive, tramway
truck: firetruck, hauler, lorry, pickup
boat: barge, battleship, canoe, catamaran, dinghy, ferry, ferryboat, freighter, houseboat, kayak,
    lifeboat, liner, motorboat, paddleboat, pontoon, powerboat, riverboat, rowboat, sailboard,
    sailboat, schooner, ship, skiff, speedboat, steamboat, steamship, trawler, tugboat, vessel,
    watercraft, yacht
traffic light: stop light, stoplight, street light, streetlight, traffic signal
fire hydrant: hydrant
stop sign:
parking meter:
bench: pew
bird: blackbird, bluebird, bluejay, buzzard, chickadee, cockatiel, cockatoo, condor, cormorant,
    cowbird, crow, duck, egret, falcon, finch, flamingo, fowl, goose, gosling, gull, heron,
    hummingbird, kingfisher, loon, lorikeet, macaw, magpie, mallard, oriole, osprey, ostrich, owl,
    parakeet, parrot, peacock, peafowl, pelican, pheasant, pigeon, puffin, quail, raven, robin,
    rooster, sandpiper, seabird, seagull, shorebird, songbird, sparrow, swan, turkey, vulture,
    warbler, waterbird, waterfowl, willet, woodpecker
cat: feline, kitten, tabby
dog: beagle, brindle, bulldog, canine, chihuahua, cocker, collie, corgi, dachshund, doberman,
    doggie, doggy, greyhound, hound, husky, labrador, mutt, pitbull, poodle, pug, pup, puppy,
    retriever, rottweiler, schnauzer, sheepdog, spaniel, terrier, weimaraner, whippet
horse: bronc, bronco, clydesdale, colt, equine, foal, mare, mustang, palomino, pony, racehorse,
    stallion
sheep: ewe, goat, lamb, ram
cow: bison, buffalo, bull, calf, cattle, heifer, holstein, ox, oxen, zebu
elephant:
bear: panda
zebra:
giraffe:
backpack: knapsack
umbrella:
handbag: briefcase, purse, wallet
tie: bow, bow tie
suitcase: luggage, suit case
frisbee:
skis: ski
snowboard:
sports ball: ball
kite:
baseball bat:
baseball glove:
skateboard:
surfboard: longboard, shortboard, skimboard, wakeboard
tennis racket: racket
bottle:
wine glass:
cup:
fork:
knife: knive, pocketknife
spoon:
bowl: container
banana:
apple:
sandwich: burger, cheeseburger, hamburger, sub
orange:
broccoli:
carrot:
hot dog:
pizza:
donut: bagel, doughnut
cake: cheesecake, coffeecake, cupcake, pancake, shortcake
chair: seat, stool
couch: chesterfield, futon, loveseat, recliner, settee, sofa
potted plant: houseplant
bed:
dining table: desk, table
toilet: commode, lavatory, potty, urinal
tv: monitor, television, televison
laptop: computer, laptop computer, lenovo, macbook, netbook, notebook
mouse:
remote:
keyboard:
cell phone: cellphone, iphone, mobile phone, phon, phone, smartphone, telephone
microwave:
oven: stove, stove top oven, stovetop
toaster:
sink:
refrigerator: freezer, fridge
book:
clock:
vase:
scissors:
teddy bear: teddybear
hair drier: hairdryer
toothbrush:
"""
_NOT_OBJECTS = ("home plate", "train track")
# The first of these two words only describes: a baby elephant is no person.
_DESCRIBES = re.compile(
    r"(baby|adult) (animal|bear|bird|cat|cow|cub|dog|elephant|giraffe|horse|sheep|zebra)"
    r"|passenger (jet|train)"
)


def mentions(
    words: Sequence[str], more: frozenset[str] = frozenset()
) -> Iterator[tuple[str, slice]]:
    """Each object that a caption names, and its words. `more` has kinds beyond COCO's.

    >>> list(mentions("a baby elephant eats two hot dogs".split()))
    [('elephant', slice(2, 3, None)), ('hot dog', slice(5, 7, None))]
    """
    kinds, singulars = _names(more)
    words, start = [singulars.get(word, word) for word in words], 0
    while start < len(words):
        phrases = (words[start : start + length] for length in (3, 2))
        phrase = next((x for x in phrases if " ".join(x) in kinds), [words[start]])
        kind, end = kinds.get(" ".join(phrase)), start + len(phrase)
        describes = _DESCRIBES.fullmatch(" ".join(words[start : end + 1]))
        if kind and not describes and not (phrase == ["seat"] and "toilet" in words):
            yield kind, slice(start, end)
        start = end


@cache
def _names(more: frozenset[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Each name's kind, and each plural's singular. A plural that is a name itself has none."""
    import inflect  # slow to import

    kinds = dict.fromkeys(_NOT_OBJECTS, "")
    for entry in re.split(r"\n(?=\w)", _NAMES.strip()):
        names = re.findall(r"\w[\w ]*", entry)
        kinds |= dict.fromkeys(names, names[0])
    kinds |= {kind: kind for kind in more}
    plural_of = inflect.engine().plural_noun
    nouns = re.findall(r"(?m)\w+$", "\n".join([*kinds, "animal", "cub"]))
    return kinds, {
        x: noun for noun in nouns for x in (plural_of(noun), noun + "s") if x not in kinds
    }
