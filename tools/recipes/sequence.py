"""Give a context model its head for sequences alone, with the alignment costs and judges that go with it.

The head never sees the held folds; they set the costs and fit the judges.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from fragindex.models.head import SCORINGS, Head
from fragindex.models.language import LanguageModel
from fragindex.models.weights import find_weights, read_weights
from fragindex.work import silent
from tools.domains import Domain, held_labels, read_domains
from tools.recipes import judges
from tools.recipes.context import LONGEST, background
from tools.recipes.head import Costs, Lesson, Targets, TrainableHead, train, tuned
from tools.recipes.nonsense import NONSENSE, sequence_trials
from tools.recipes.readings import Remembering, RememberingModel, usual_figures
from tools.recipes.trials import Trial

PACE = 0.3
STEPS, SAY = 1200, 0.2  # of a judge; a like composition alone gives a high plain score


def usable(table: list[Domain]) -> list[Domain]:
    sized = (d for d in table if d.representative and 30 <= len(d.ca) <= LONGEST)
    return [d for d in sized if d.sequence.count("X") < 0.2 * len(d.ca)]


def lessons(model: RememberingModel, asked: list[Domain], domains: list[Domain], encoding: str) -> list[Lesson]:
    """For the asked domains, which are among the others."""
    encoded = model.encode([d.chain for d in domains], [d.letters for d in domains], encoding)
    targets = Targets(domains, encoded, model.scoring("combined", True, True))
    numbers, graphs = {d.name: n for n, d in enumerate(domains)}, model.remembering.rounded([d.letters for d in asked])
    return [Lesson(graph, targets, numbers[d.name]) for d, graph in zip(asked, graphs, strict=True)]


def courses(model: RememberingModel, scope: list[Domain], cath: list[Domain], held: set[str]) -> list[list[Lesson]]:
    """A CATH domain that SCOPe has too is only a target."""
    words = set().union(*(d.words for d in scope))
    scope, cath = ([d for d in table if d.label not in held] for table in (scope, cath))
    new = [d for d in cath if len(d.words & words) < len(d.words) / 2]
    return [lessons(model, scope, scope, "shape"), lessons(model, new, cath, "shape")]


def write_head(model: RememberingModel, head: TrainableHead, costs: Costs, scope: list[Domain], held: set[str]) -> None:
    arrays = {name: values.astype(np.float16) for name, values in head.arrays().items()}
    arrays["usual"] = model.remembering.head.weights["usual"]
    model.remembering.head = Head(arrays)
    asked = [d for d in scope if d.label in held]
    for name, encoding in (("mixed", "shape"), ("both", "predicted")):
        own = tuned(head, costs, lessons(model, asked, scope, encoding))
        arrays |= {f"{name}.{field}": values for field, values in own.arrays().items()}
    np.savez_compressed(model.folder / "head.npz", **arrays)


def write_judges(model: RememberingModel, sides: tuple[bool, bool], made: list[Trial]) -> None:
    """Nonsense and CATH queries teach a judge, but set no E-values: CATH puts plain homologues in other topologies."""
    scoring, arrays = model.scoring("combined", *sides), {}
    searches = judges.Searches(model, scoring, made)
    sample, real = searches.aligned(), ~np.isin(searches.names, (*NONSENSE, "CATH"))
    leaning = judges.LEANING if sides[1] else 0.0  # the decoys are structures, and tell nothing of sequences
    for stage in ("first", "last"):
        measured = judges.Sample(*(values[real] for values in vars(sample).values()))
        judge = judges.calibrated(judges.fit_network(sample, STEPS, SAY), measured, searches.names[real], leaning)
        judge = replace(judge, trust=judges.TRUST, pace=PACE) if stage == "last" else judge
        judges.report(f"{scoring.name}, {stage} judge", judge, sample, searches.names)
        arrays |= {f"{stage}.{field}": values for field, values in vars(judge).items()}
        sample = searches.refined(sample, judge) if stage == "first" else sample
    np.savez_compressed(model.folder / f"judges-{scoring.name}.npz", **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scope", type=Path)
    parser.add_argument("cath", type=Path)
    parser.add_argument("model", type=Path, help="the model's folder")
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--float32", action="store_true", help="faster on processors without bfloat16 instructions")
    options = parser.parse_args()
    random.seed(0), np.random.seed(0), torch.manual_seed(0)
    torch.set_num_threads(1), torch.set_flush_denormal(True)
    tables = [read_domains(options.scope), read_domains(options.cath)]
    held, (scope, cath) = held_labels(*tables), map(usable, tables)
    language = LanguageModel(read_weights(find_weights(silent)))
    usual = usual_figures(language, [d.letters for d in random.sample([d for d in scope if d.label not in held], 40)])
    model = RememberingModel(options.model, Remembering(language, Head({"usual": usual})))
    head = TrainableHead(torch.float32 if options.float32 else torch.bfloat16, usual.shape[1])
    costs, log = Costs(background(scope)), []
    for losses in train(head, costs, courses(model, scope, cath, held), options.steps):
        log.append(losses)
        if len(log) % 100 == 0:
            print(f"step {len(log)}: residue, profile, ranking", np.mean(log[-100:], 0).round(3), flush=True)
    write_head(model, head, costs, scope, held)
    made = sequence_trials(scope, cath, held)
    for sides in SCORINGS:
        write_judges(model, sides, made[sides])


if __name__ == "__main__":
    main()
