"""Every benchmark runs with oneDNN on, as the command line does."""

from show_attend_tell.onednn import prefer_onednn

prefer_onednn()
