"""Naming what is in a photo, beyond the words that the decoder learned.

`tagger` scores a photo against the `lexicon`, `subject` chooses the name to say, and `slots` puts
it into the decoder's sentence. `tags` lists the things, and `agreement` says when to doubt.
`writer` joins them. docs/naming.md explains the whole.
"""
