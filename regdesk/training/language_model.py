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
from regdesk.training.hub import LOCAL_ONLY, loading, model_folder

_LONGEST_CONTEXT = 8192  # Bounds memory where a model allows far more.
_BATCH_TOKENS = 4096
_REPLY_TOKENS = 16
_SLACK = 8  # A part may come to a few more tokens inside the prompt than alone.
_OVERLAP = 48  # So that a finding cut by the end of one part is whole in the next.
_REPORTS_AT_ONCE = 64
# Some chat templates think aloud unless told not to. Some write today's date, which would change answers by the day.
_TEMPLATE_SETTINGS = {"enable_thinking": False, "strftime_now": date(2025, 1, 1).strftime}


def ask(questions: LanguageModelRequest, monitor: Monitor) -> LanguageModelAnswers:
    monitor.progress("Downloading the language model" if questions.download else "Loading the language model", 0.0)
    try:
        return _readings(LanguageModel(questions.model, questions.download), questions.texts, monitor)
    except torch.OutOfMemoryError:
        raise UserError(EvaluationProblem.LANGUAGE_MODEL_TOO_LARGE(name=questions.model)) from None


class LanguageModel:
    def __init__(self, name: str, download: bool) -> None:
        folder = model_folder(name, download)
        placement = {"device_map": "auto", "dtype": "auto"} if torch.cuda.is_available() else {"dtype": torch.float32}
        with loading(name, "a language model"):
            config = AutoConfig.from_pretrained(folder, **LOCAL_ONLY)
            self.continues_prompt = not config.is_encoder_decoder
            kind: Any = AutoModelForCausalLM if self.continues_prompt else AutoModelForSeq2SeqLM
            self.network, found = kind.from_pretrained(folder, output_loading_info=True, **placement, **LOCAL_ONLY)
            side = "left" if self.continues_prompt else "right"
            self.tokenizer: Any = AutoTokenizer.from_pretrained(folder, padding_side=side, **LOCAL_ONLY)
        # transformers makes up missing weights, and an empty vocabulary, and the figures would mean nothing.
        if found["missing_keys"]:
            raise UserError(EvaluationProblem.NOT_A_LANGUAGE_MODEL(name=name))
        if POSITIVE not in self.tokenizer.decode(self.tokenizer.encode(POSITIVE)):
            raise UserError(EvaluationProblem.TOKENIZER_MISSING(name=name))
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        own = self.network.generation_config
        self.network.generation_config = GenerationConfig(  # Without the model's own sampling and penalties.
            do_sample=False,
            max_new_tokens=_REPLY_TOKENS,
            bos_token_id=own.bos_token_id,
            eos_token_id=own.eos_token_id,
            decoder_start_token_id=own.decoder_start_token_id,
            pad_token_id=self.tokenizer.pad_token_id,
        )
        positions = getattr(config.get_text_config(), "max_position_embeddings", _LONGEST_CONTEXT)
        context = min(positions, self.tokenizer.model_max_length, _LONGEST_CONTEXT) - _SLACK
        context -= _REPLY_TOKENS * self.continues_prompt
        self.room = {prompt: context - len(self._request(prompt, "")) for prompt in PROMPTS}
        if min(self.room.values()) < 2 * _OVERLAP:
            raise UserError(EvaluationProblem.CONTEXT_TOO_SHORT(name=name))

    def requests(self, prompt: str, text: str) -> list[list[int]]:
        """One for each part of the report. Whatever in it spells one of the model's control tokens is dropped."""
        ids, room = self.tokenizer.encode(text, add_special_tokens=False), self.room[prompt]
        parts = [ids[start : start + room] for start in range(0, max(len(ids) - _OVERLAP, 1), room - _OVERLAP)]
        return [self._request(prompt, self.tokenizer.decode(part, skip_special_tokens=True)) for part in parts]

    def answers(self, requests: list[list[int]]) -> list[str]:
        batch = self.tokenizer.pad({"input_ids": requests}, return_tensors="pt").to(self.network.device)
        written = self.network.generate(**batch)[:, batch["input_ids"].shape[1] * self.continues_prompt :]
        return [parse_reply(reply) for reply in self.tokenizer.batch_decode(written, skip_special_tokens=True)]

    def _request(self, prompt: str, report: str) -> list[int]:
        text = PROMPTS[prompt].format(report=report)
        if chats := bool(self.tokenizer.chat_template):
            turn = [{"role": "user", "content": text}]  # Not every template takes a system turn.
            text = self.tokenizer.apply_chat_template(
                turn, tokenize=False, add_generation_prompt=True, **_TEMPLATE_SETTINGS
            )
        elif self.continues_prompt:
            text += "\nAnswer:"
        return list(self.tokenizer.encode(text, add_special_tokens=not chats))


def _readings(model: LanguageModel, texts: Sequence[str], monitor: Monitor) -> LanguageModelAnswers:
    # The order of the file then changes no batch, and a lack of memory shows at once.
    longest_first = sorted(texts, key=lambda text: (-len(text), text))
    said: dict[tuple[str, str], list[str]] = {(prompt, text): [] for prompt in PROMPTS for text in texts}
    done, total = 0.0, sum(len(PROMPTS[prompt]) + len(text) for prompt, text in said)
    for start in range(0, len(texts), _REPORTS_AT_ONCE):
        some = longest_first[start : start + _REPORTS_AT_ONCE]
        parts = {(prompt, text): model.requests(prompt, text) for prompt in PROMPTS for text in some}
        asked = [(key, request) for key, requests in parts.items() for request in requests]
        for batch in _batches(asked):
            monitor.progress("Asking the language model", done / total)
            answers = model.answers([request for _, request in batch])
            for ((prompt, text), _), answer in zip(batch, answers, strict=True):
                said[prompt, text].append(answer)
                done += (len(PROMPTS[prompt]) + len(text)) / len(parts[prompt, text])
    return {
        prompt: [LanguageModelAnswer(combine_answers(said[prompt, text]), len(said[prompt, text])) for text in texts]
        for prompt in PROMPTS
    }


def _batches(asked: list[tuple[Any, list[int]]]) -> Iterator[list[tuple[Any, list[int]]]]:
    """Of like length, so that little is padding."""
    waiting = sorted(asked, key=lambda each: -len(each[1]))
    while waiting:
        size = max(_BATCH_TOKENS // len(waiting[0][1]), 1)
        yield waiting[:size]
        del waiting[:size]
