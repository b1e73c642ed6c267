"""A model-based test of the promise that `up` does only what its preview showed, while the account moves.

`stacks` has the programs, `outside` what others do to the account, `edits` what the owner does to a program,
`habits` how they run it, and `advice` how they answer errors. Adding a move changes the stories of all seeds.
`story` makes a story up, `search` shrinks it and `play` plays it, against the rules in `invariants` and
`losses`. `engine` and `deployment` stand in for Pulumi's engine, without aliases or `protect`, and
`test_stand_in` holds them to the real one.

If a run fails, the owner does what the error asks for, refreshes, and takes the edits back. That must give a
working stack.
"""
