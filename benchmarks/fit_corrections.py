"""Fit the weights of the signs of a correction, and cross-validate them. Needs numpy.

DATA holds messages.jsonl (text, correction).
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.stores import read_lines
from reflectgit.agent import corrections

FOLDS, ROUNDS = 5, 10
# Each weight is drawn towards a guess, so that a sign which one writer seldom gives still counts.
GUESS, PULL = 0.6, 3.0
AGAINST = ("asks for work", "agrees", "asks to learn", "reports a failure", "is a few words")
# The share of messages to flag. Other writers give fewer of the signs than the fitted one.
FLAGGED = 0.22
NAMES = list(corrections.SIGNS)


def fit(signs, labels):
    """Fit a logistic regression by Newton's method, and return its weights and a threshold."""
    rows = np.column_stack([signs, np.ones(len(signs))])
    guess = np.array([*(-GUESS if name in AGAINST else GUESS for name in NAMES), 0.0])
    pull = np.array([PULL] * len(NAMES) + [0.01])
    weights = np.zeros(len(guess))
    for _ in range(20):
        chance = 1 / (1 + np.exp(-rows @ weights))
        slope = rows.T @ (chance - labels) + pull * (weights - guess)
        curve = (rows.T * (chance * (1 - chance))) @ rows + np.diag(pull)
        weights -= np.linalg.solve(curve, slope)
    weights = weights[:-1].round(2)
    return weights, round(float(np.quantile(signs @ weights, 1 - FLAGGED)), 2)


def cross_validated(signs, labels, plain, seed):
    flagged = plain.copy()
    for held in np.array_split(np.random.default_rng(seed).permutation(len(labels)), FOLDS):
        rest = np.setdiff1d(np.arange(len(labels)), held)
        weights, threshold = fit(signs[rest], labels[rest])
        flagged[held] |= signs[held] @ weights >= threshold
    right = labels[flagged].sum()
    return right / flagged.sum(), right / labels.sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    rows = read_lines(args.data / "messages.jsonl")
    found = [corrections.signs_in(corrections.prose(row["text"]).lower()) for row in rows]
    signs = np.array([[name in each for name in NAMES] for each in found], dtype=float)
    labels = np.array([row["correction"] for row in rows], dtype=float)
    plain = np.array([corrections.pushes_back(row["text"]) for row in rows])
    scores = [cross_validated(signs, labels, plain, seed) for seed in range(ROUNDS)]
    precision, recall = np.mean(scores, axis=0)
    print(f"{ROUNDS} rounds of {FOLDS} folds: precision {precision:.2f}, recall {recall:.2f}")
    weights, threshold = fit(signs, labels)
    print("For reflectgit/agent/corrections.py, the threshold is", threshold)
    for name, weight in zip(NAMES, weights, strict=True):
        print(f"{weight:6}  {name}")


if __name__ == "__main__":
    main()
