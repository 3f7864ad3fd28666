"""Made-up sentences that teach the demo's model a label which it lacks. All names are fictional."""

import random

from .registers import Record

MAKES = [
    "Fiat",
    "Ford",
    "Renault",
    "Honda",
    "Toyota",
    "Peugeot",
    "Nissan",
    "Chevrolet",
    "Hyundai",
    "Kia",
    "Suzuki",
    "Yamaha",
]
SYLLABLES = ["ta", "ri", "no", "ve", "lu", "ca", "mo", "sa", "di", "ro", "ba", "ne"]
FRAMES = [
    "Um {} prata foi apreendido durante a operação.",
    "O veículo, um {}, tinha as placas adulteradas.",
    "As câmeras registraram um {} em alta velocidade.",
    "A perícia examinou o {} abandonado.",
    "Foi recuperado ontem o {} furtado na semana passada.",
    "Havia marcas de tiro na porta do {}.",
    "Nenhum veículo foi localizado até o momento.",
    "O {} preto estava estacionado com o motor ligado.",
]
WITH_PEOPLE = [
    "A vítima, Iara Monteiro, foi morta na Rua dos Sabiás.",
    "O suspeito Renato Valadão fugiu.",
    "Segundo a testemunha Denise Prado, houve uma discussão.",
    "O corpo de Wilson Tavares foi encontrado em Monte Brando.",
]


def vehicle_sentences(count: int, seed: int, has_people: bool) -> list[Record]:
    """Only VEHICLE is marked, whether or not there are people and places."""
    rng = random.Random(seed)
    sentences = []
    for number in range(count):
        before = rng.choice(WITH_PEOPLE) + " " if has_people else ""
        vehicle = rng.choice(MAKES) + " " + "".join(rng.choices(SYLLABLES, k=rng.randint(2, 3))).title()
        frame = before + rng.choice(FRAMES)
        start = frame.find("{}")
        entities = [{"start": start, "end": start + len(vehicle), "label": "VEHICLE"}] if start >= 0 else []
        sentences.append({"text": f"{frame.format(vehicle)} Registro {number}.", "entities": entities})
    return sentences
