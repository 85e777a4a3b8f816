"""Keras layers. The captioner's are named after the original code's variable scopes."""

from .attention_layer import AttentionLayer
from .deep_output import DeepOutput
from .deep_sets import DeepSets
from .hard_attention import HardAttention
from .initial_lstm import InitialLSTM
from .isab import ISAB
from .lstm_cell import LSTMCell
from .mab import MAB
from .mean_attention import MeanAttention
from .multi_head_attention import MultiHeadAttention
from .pma import PMA
from .project_features import ProjectFeatures
from .sab import SAB
from .selector import Selector
from .set_transformer import SetTransformer
from .word_embedding import WordEmbedding

__all__ = [
    "ISAB",
    "MAB",
    "PMA",
    "SAB",
    "AttentionLayer",
    "DeepOutput",
    "DeepSets",
    "HardAttention",
    "InitialLSTM",
    "LSTMCell",
    "MeanAttention",
    "MultiHeadAttention",
    "ProjectFeatures",
    "Selector",
    "SetTransformer",
    "WordEmbedding",
]
