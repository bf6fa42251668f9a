"""pm4py reads an event log and discovers a model with its heuristics miner."""

import sys

import pandas
import pm4py

table = pandas.read_csv(sys.argv[1], dtype=str)
log = pm4py.format_dataframe(table, "case", "activity", "timestamp")
print(len(pm4py.discover_heuristics_net(log).nodes))
