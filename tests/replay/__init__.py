"""Replays recordings of real AWS's replies, and exports of real stacks: `make replay FROM=FOLDER`.

The folder has files such as `eks.DescribeCluster.json`, each a list of the objects in that operation's
replies as botocore parsed them. `kinds` lists the operations. Each object is served on loopback in its wire
form, and the real CLI imports, previews and refreshes it. It passes if nothing changes and nothing warns, or
is refused for a reason that docs/adopting.md lists. What a recording does not say is served as empty. The
report also lists the fields that the simulator fills otherwise than AWS, which do not fail the run.

An export of a pulumi-eks stack, at any depth of the folder, is rebuilt in the simulator and migrated. Its
program in `programs` must then preview no change, write nothing, take an edit and leave nothing when it is
destroyed. A stack without a program there is only refreshed and destroyed, and the report says so.
"""
