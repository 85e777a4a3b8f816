"""The same model in PyTorch, trained in the way that the well-known tutorials train it.

Each caption of a shuffled batch has its own grid. The captions are sorted by length, each leaves
the loop when it has ended, and the loss reads the packed words. Those tutorials project the grid
again for every word, and run the encoder at every step. This peer does neither, so it is faster
than they are. It has our layers and sizes, and PyTorch's default settings.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_sequence


class Decoder(nn.Module):
    def __init__(self, words: int, width: int, embed: int, hidden: int, attention: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(width, eps=1e-3, momentum=0.05)
        self.init_h, self.init_c = nn.Linear(width, hidden), nn.Linear(width, hidden)
        self.embedding = nn.Embedding(words, embed)
        self.project = nn.Linear(width, attention, bias=False)
        self.query, self.score = nn.Linear(hidden, attention), nn.Linear(attention, 1, bias=False)
        self.gate = nn.Linear(hidden, 1)
        self.lstm = nn.LSTMCell(embed + width, hidden)
        self.from_h, self.from_z = nn.Linear(hidden, embed), nn.Linear(width, embed, bias=False)
        self.logits, self.drop = nn.Linear(embed, words), nn.Dropout(0.5)

    def forward(self, features: torch.Tensor, captions: torch.Tensor) -> torch.Tensor:
        """The mean loss of captions (N, T+1), each with its grid (N, L, D)."""
        lengths, order = (captions[:, 1:] != 0).sum(1).sort(descending=True)
        features, captions = features[order], captions[order]
        a = self.norm(features.flatten(0, 1)).view_as(features)
        mean, p, embedded = a.mean(1), self.project(a), self.embedding(captions)
        h, c = self.init_h(mean).tanh(), self.init_c(mean).tanh()
        logits, alphas = [], []
        for t in range(int(lengths[0])):
            n = int((lengths > t).sum())
            x, h, c = embedded[:n, t], h[:n], c[:n]
            alpha = self.score((p[:n] + self.query(h)[:, None]).relu())[..., 0].softmax(1)
            z = self.gate(h).sigmoid() * torch.bmm(alpha[:, None], a[:n])[:, 0]
            h, c = self.lstm(torch.cat([x, z], 1), (h, c))
            hidden = (self.from_h(self.drop(h)) + self.from_z(z) + x).tanh()
            logits.append(self.logits(self.drop(hidden)))
            alphas.append(alpha)
        targets = pack_padded_sequence(captions[:, 1:], lengths, batch_first=True).data
        cross_entropy = nn.functional.cross_entropy(torch.cat(logits), targets, reduction="sum")
        penalty = ((1 - pad_sequence(alphas).sum(1)) ** 2).sum()
        return (cross_entropy + penalty) / len(captions)


def make_step(
    words: int, locations: int, width: int, embed: int, hidden: int, attention: int, rows: int
) -> Callable[[np.ndarray], float]:
    """A step of Adam on `rows` captions, with random grids."""
    torch.manual_seed(0)
    decoder, features = (
        Decoder(words, width, embed, hidden, attention),
        torch.randn(rows, locations, width),
    )
    optimizer = torch.optim.Adam(decoder.parameters())

    def step(captions: np.ndarray) -> float:
        optimizer.zero_grad()
        loss = decoder(features, torch.from_numpy(captions).long())
        loss.backward()
        optimizer.step()
        return loss.item()

    return step
