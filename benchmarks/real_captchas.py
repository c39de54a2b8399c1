"""Train chapter 07's reader from random weights on the CAPTCHA Images set, with three seeds.

python -m benchmarks.real_captchas
"""

from course_utils import real_captchas
from course_utils.models.reader.fine_tuning import compute_augmented_reader_loss
from course_utils.models.reader.preprocessing import encode_texts, pad_lines, resize_text_line
from course_utils.models.reader.training import build_reader_optimizer
from course_utils.models.training import minibatches, train
from tools.definitions import load_definitions

STEPS = 1000
BATCH_SIZE = 16

score_reader = load_definitions("07").score_reader
initialize_reader = load_definitions("08").initialize_reader
PEAK_LEARNING_RATE = 1e-2


def main() -> None:
    splits = real_captchas.split(real_captchas.fetch())
    paths = splits.train + splits.validation
    texts = [path.stem for path in paths]
    alphabet = "".join(sorted(set("".join(texts))))
    examples = *pad_lines([resize_text_line(path) for path in paths]), encode_texts(texts, alphabet)
    optimizer = build_reader_optimizer(STEPS, PEAK_LEARNING_RATE)
    for seed in range(3):
        model = initialize_reader(alphabet, seed)
        batches = minibatches(examples, BATCH_SIZE, seed)
        train(model, optimizer, compute_augmented_reader_loss, batches, STEPS, seed=seed)
        exact, cer = score_reader(model, alphabet, splits.test, [path.stem for path in splits.test])
        print(f"seed {seed}: exact {exact:.4f} cer {cer:.4f} n {len(splits.test)}")


if __name__ == "__main__":
    main()
