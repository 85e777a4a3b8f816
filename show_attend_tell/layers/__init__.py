"""Keras layers. The captioner's are named after the original code's variable scopes."""

from .attention import Attention
from .attention_layer import AttentionLayer
from .deep_output import DeepOutput
from .grounding import Grounding
from .hard_attention import HardAttention
from .initial_lstm import InitialLSTM
from .local_attention import LocalAttention
from .lstm_cell import LSTMCell
from .mean_attention import MeanAttention
from .multi_head_attention import MultiHeadAttention
from .project_features import ProjectFeatures
from .selector import Selector
from .sets.deep_sets import DeepSets
from .sets.isab import ISAB
from .sets.mab import MAB
from .sets.pma import PMA
from .sets.sab import SAB
from .sets.set_transformer import SetTransformer
from .tied_output import TiedOutput
from .word_embedding import WordEmbedding

__all__ = [
    "ISAB",
    "MAB",
    "PMA",
    "SAB",
    "Attention",
    "AttentionLayer",
    "DeepOutput",
    "DeepSets",
    "Grounding",
    "HardAttention",
    "InitialLSTM",
    "LSTMCell",
    "LocalAttention",
    "MeanAttention",
    "MultiHeadAttention",
    "ProjectFeatures",
    "Selector",
    "SetTransformer",
    "TiedOutput",
    "WordEmbedding",
]
