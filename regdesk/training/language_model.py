"""Asks a local instruction-tuned model, with no examples, whether reports diagnose metastasis."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig

from regdesk.domain.errors import UserError
from regdesk.domain.messages import EvaluationProblem
from regdesk.domain.progress import Monitor
from regdesk.evaluation.language_model import (
    POSITIVE,
    PROMPTS,
    LanguageModelAnswer,
    LanguageModelAnswers,
    LanguageModelRequest,
    combine_answers,
    parse_reply,
)
from regdesk.training.hub import LOCAL_ONLY, loading_errors, model_folder

_MAX_CONTEXT_TOKENS = 8192  # Bounds memory where a model allows far more.
_BATCH_TOKENS = 4096
_REPLY_TOKENS = 16
_SPARE_TOKENS = 8  # A part may come to a few more tokens inside the prompt than alone.
_OVERLAP_TOKENS = 48  # So that a finding cut by the end of one part is whole in the next.
_REPORTS_PER_CHUNK = 64
# Some chat templates think aloud unless told not to. Some write today's date, which would change answers by the day.
_TEMPLATE_SETTINGS = {"enable_thinking": False, "strftime_now": date(2025, 1, 1).strftime}


def ask(request: LanguageModelRequest, monitor: Monitor) -> LanguageModelAnswers:
    """Loads the model, and gives its answer for each of `request.texts` under each prompt."""
    monitor.progress("Downloading the language model" if request.download else "Loading the language model", 0.0)
    try:
        return _answer_all(LanguageModel(request.model, request.download), request.texts, monitor)
    except torch.OutOfMemoryError:
        raise UserError(EvaluationProblem.LANGUAGE_MODEL_TOO_LARGE(name=request.model)) from None


class LanguageModel:
    """A causal or sequence-to-sequence model with greedy decoding. Raises UserError if `name` is not usable."""

    def __init__(self, name: str, download: bool) -> None:
        folder = model_folder(name, download)
        placement = {"device_map": "auto", "dtype": "auto"} if torch.cuda.is_available() else {"dtype": torch.float32}
        with loading_errors(EvaluationProblem.LANGUAGE_MODEL_UNLOADABLE, name):
            config = AutoConfig.from_pretrained(folder, **LOCAL_ONLY)
            self.continues_prompt = not config.is_encoder_decoder
            model_class: Any = AutoModelForCausalLM if self.continues_prompt else AutoModelForSeq2SeqLM
            self.network, loading_info = model_class.from_pretrained(
                folder, output_loading_info=True, **placement, **LOCAL_ONLY
            )
            side = "left" if self.continues_prompt else "right"
            self.tokenizer: Any = AutoTokenizer.from_pretrained(folder, padding_side=side, **LOCAL_ONLY)
        # transformers makes up missing weights, and an empty vocabulary, and the figures would mean nothing.
        if loading_info["missing_keys"]:
            raise UserError(EvaluationProblem.NOT_A_LANGUAGE_MODEL(name=name))
        if POSITIVE not in self.tokenizer.decode(self.tokenizer.encode(POSITIVE)):
            raise UserError(EvaluationProblem.TOKENIZER_MISSING(name=name))
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        defaults = self.network.generation_config
        self.network.generation_config = GenerationConfig(  # Without the model's own sampling and penalties.
            do_sample=False,
            max_new_tokens=_REPLY_TOKENS,
            bos_token_id=defaults.bos_token_id,
            eos_token_id=defaults.eos_token_id,
            decoder_start_token_id=defaults.decoder_start_token_id,
            pad_token_id=self.tokenizer.pad_token_id,
        )
        positions = getattr(config.get_text_config(), "max_position_embeddings", _MAX_CONTEXT_TOKENS)
        context = min(positions, self.tokenizer.model_max_length, _MAX_CONTEXT_TOKENS) - _SPARE_TOKENS
        context -= _REPLY_TOKENS * self.continues_prompt
        # For each prompt, how many of a report's tokens fit beside it.
        self.max_report_tokens = {prompt: context - len(self._encode_prompt(prompt, "")) for prompt in PROMPTS}
        if min(self.max_report_tokens.values()) < 2 * _OVERLAP_TOKENS:
            raise UserError(EvaluationProblem.CONTEXT_TOO_SHORT(name=name))

    def encode(self, prompt: str, text: str) -> list[list[int]]:
        """Cuts a report into overlapping parts that fit, and gives the token ids of the prompt around each part.

        Whatever in the report spells one of the model's control tokens is dropped.
        """
        ids, size = self.tokenizer.encode(text, add_special_tokens=False), self.max_report_tokens[prompt]
        starts = range(0, max(len(ids) - _OVERLAP_TOKENS, 1), size - _OVERLAP_TOKENS)
        parts = (self.tokenizer.decode(ids[start : start + size], skip_special_tokens=True) for start in starts)
        return [self._encode_prompt(prompt, part) for part in parts]

    def answers(self, input_ids: list[list[int]]) -> list[str]:
        """Generates a reply to each encoded prompt, in one batch, and parses it into an answer."""
        batch = self.tokenizer.pad({"input_ids": input_ids}, return_tensors="pt").to(self.network.device)
        generated = self.network.generate(**batch)[:, batch["input_ids"].shape[1] * self.continues_prompt :]
        return [parse_reply(reply) for reply in self.tokenizer.batch_decode(generated, skip_special_tokens=True)]

    def _encode_prompt(self, prompt: str, report: str) -> list[int]:
        text = PROMPTS[prompt].format(report=report)
        if is_chat_model := bool(self.tokenizer.chat_template):
            turn = [{"role": "user", "content": text}]  # Not every template takes a system turn.
            text = self.tokenizer.apply_chat_template(
                turn, tokenize=False, add_generation_prompt=True, **_TEMPLATE_SETTINGS
            )
        elif self.continues_prompt:
            text += "\nAnswer:"
        return list(self.tokenizer.encode(text, add_special_tokens=not is_chat_model))


def _answer_all(model: LanguageModel, texts: Sequence[str], monitor: Monitor) -> LanguageModelAnswers:
    # The order of the file then changes no batch, and a lack of memory shows at once.
    longest_first = sorted(texts, key=lambda text: (-len(text), text))
    answers_by_part: dict[tuple[str, str], list[str]] = {(prompt, text): [] for prompt in PROMPTS for text in texts}
    done, total = 0.0, sum(len(PROMPTS[prompt]) + len(text) for prompt, text in answers_by_part)
    for start in range(0, len(texts), _REPORTS_PER_CHUNK):
        chunk = longest_first[start : start + _REPORTS_PER_CHUNK]
        parts = {(prompt, text): model.encode(prompt, text) for prompt in PROMPTS for text in chunk}
        inputs = [(key, ids) for key, encoded_parts in parts.items() for ids in encoded_parts]
        for batch in _batches(inputs):
            monitor.progress("Asking the language model", done / total)
            answers = model.answers([ids for _, ids in batch])
            for ((prompt, text), _), answer in zip(batch, answers, strict=True):
                answers_by_part[prompt, text].append(answer)
                done += (len(PROMPTS[prompt]) + len(text)) / len(parts[prompt, text])
    return {
        prompt: [
            LanguageModelAnswer(combine_answers(answers_by_part[prompt, text]), len(answers_by_part[prompt, text]))
            for text in texts
        ]
        for prompt in PROMPTS
    }


def _batches(inputs: list[tuple[Any, list[int]]]) -> Iterator[list[tuple[Any, list[int]]]]:
    """Groups (key, token ids) pairs into batches of like length, longest first, so that little is padding."""
    waiting = sorted(inputs, key=lambda each: -len(each[1]))
    while waiting:
        size = max(_BATCH_TOKENS // len(waiting[0][1]), 1)
        yield waiting[:size]
        del waiting[:size]
