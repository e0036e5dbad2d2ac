"""Draws the epochs of a fine-tuning: local reports, balanced by class and augmented, with written ones mixed in."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from regdesk.inference.tokens import WordTokenizer
from regdesk.training.augmentation.local_reports import cut_random_span, diagnostic_word_test, swap_templates
from regdesk.training.augmentation.noise import add_noise
from regdesk.training.data.example import Example
from regdesk.training.finetune.trainer import EncoderTrainer
from regdesk.training.networks.classifier import EpochSampler
from regdesk.training.weak_supervision.context import TrainingContext

TextSource = int | Sequence[int]  # One report's index, or those of a patient's reports, to be read as one text.
_MAX_CONCATENATED_TOKENS = 2048
_MAX_REPEATS = 6  # Of a rare class's reports, in one epoch.
_STYLE_REPORTS_PER_CLASS, _MAX_STYLE_REPORTS = 200, 3000  # The local reports that written ones borrow passages from.


def create_epoch_sampler(
    context: TrainingContext, trainer: EncoderTrainer, labeled: Sequence[tuple[TextSource, str]]
) -> EpochSampler:
    """Gives a function that draws one epoch from `labeled`, by the trainer's schedule.

    From here on, `context.replay` sets some written reports among passages of these local ones.
    """
    rng, replay, schedule = context.rng, context.replay, trainer.schedule
    sources_by_class = defaultdict(list)
    for source, label in labeled:
        for code in context.label_space.to_classes([label]):
            sources_by_class[code].append(source)
    sizes = {code: len(sources) for code, sources in sources_by_class.items()}
    quotas = _class_quotas(sizes, schedule.max_local_per_epoch)

    def make_example(source: TextSource, code: str) -> Example:
        # Examples are made only when drawn, since a large registry has many more reports than the epochs hold.
        labels = {context.task.name: code}
        if isinstance(source, int):
            return Example.from_text(context.reports[source].text, labels)
        joined = Example.from_text(" ".join(context.reports[index].text for index in source), labels)
        return _truncate(joined, trainer.classifier.tokenize)

    style_examples = (
        make_example(source, code)
        for code, sources in sources_by_class.items()
        for source in sources[:_STYLE_REPORTS_PER_CLASS]
    )
    replay.adopt_local_style(list(islice(style_examples, _MAX_STYLE_REPORTS)))
    is_diagnostic = diagnostic_word_test(replay.originals)
    written_count = round(sum(quotas.values()) * schedule.replay_ratio)
    fixed_written = [] if schedule.augment else replay.draw(written_count)

    def draw_epoch() -> list[Example]:
        local = []
        for code, sources in sources_by_class.items():
            repeats, remainder = divmod(quotas[code], len(sources))
            local += [make_example(source, code) for source in sources * repeats + rng.sample(sources, remainder)]
        if not schedule.augment:
            return local + fixed_written
        if context.label_space.follows_cancer_type:  # Other answers may hang on one passage, and on its every word.
            local = swap_templates([cut_random_span(example, rng) for example in local], is_diagnostic, rng)
        return [add_noise(example, rng) for example in local] + replay.draw(written_count)

    return draw_epoch


def _truncate(example: Example, tokenize: WordTokenizer) -> Example:
    """Keeps the words that fit in _MAX_CONCATENATED_TOKENS."""
    word_ends = tokenize(example.words[:_MAX_CONCATENATED_TOKENS]).word_ends
    return example[: int((word_ends <= _MAX_CONCATENATED_TOKENS).sum())]


def _class_quotas(sizes: dict[str, int], max_total: int) -> dict[str, int]:
    """Each class's examples in an epoch: by the root of its size, so a rare one is neither drowned nor memorized."""
    total = min(sum(sizes.values()), max_total)
    root_sum = sum(size**0.5 for size in sizes.values())
    return {code: min(round(total * size**0.5 / root_sum) or 1, _MAX_REPEATS * size) for code, size in sizes.items()}
