// The embedded engine needs every label and property declared.
CREATE NODE TABLE Meta(id STRING PRIMARY KEY, format INT64, generation STRING);
CREATE NODE TABLE Scenario(
  id STRING PRIMARY KEY, name STRING, stale BOOLEAN, revision STRING, settings STRING,
  digest STRING, former_names STRING, model_written DOUBLE,
  links_checked STRING, links_from STRING);
CREATE NODE TABLE Sequence(
  id STRING PRIMARY KEY, key STRING, source STRING, sources STRING[], place INT64, flag STRING,
  origin STRING, labels STRING);
CREATE NODE TABLE Step(id STRING PRIMARY KEY, slot INT64, text STRING);
CREATE NODE TABLE Event(
  id STRING PRIMARY KEY, label STRING, support INT64, frequency DOUBLE, position DOUBLE,
  is_optional BOOLEAN, repeats BOOLEAN, condition STRING);
CREATE NODE TABLE Participant(id STRING PRIMARY KEY, label STRING, wordings STRING[], kind STRING);
CREATE NODE TABLE Correction(id STRING PRIMARY KEY, number INT64, data STRING);
CREATE NODE TABLE Model(
  id STRING PRIMARY KEY, settings STRING, digest STRING, topic BLOB, centroids BLOB, data BLOB,
  made_from STRING, encoder STRING);
CREATE NODE TABLE CollectionLink(
  id STRING PRIMARY KEY, token_hash STRING, opened DOUBLE, is_open BOOLEAN, scenarios STRING,
  wanted INT64, least_steps INT64, most_steps INT64, per_minute INT64);
CREATE NODE TABLE Submission(
  id STRING PRIMARY KEY, link STRING, scenario STRING, received DOUBLE, code STRING, reason STRING);
CREATE REL TABLE HAS_SEQUENCE(FROM Scenario TO Sequence);
CREATE REL TABLE HAS_STEP(FROM Sequence TO Step);
CREATE REL TABLE HAS_EVENT(FROM Scenario TO Event);
CREATE REL TABLE HAS_CORRECTION(FROM Scenario TO Correction);
CREATE REL TABLE PARAPHRASE_OF(
  FROM Step TO Event, score DOUBLE, part INT64, wording STRING, later_parts INT64);
CREATE REL TABLE PRECEDES(
  FROM Event TO Event, confidence DOUBLE, ranker_score DOUBLE, support INT64, against INT64);
CREATE REL TABLE BEFORE(
  FROM Event TO Event, confidence DOUBLE, ranker_score DOUBLE, support INT64, against INT64);
CREATE REL TABLE NEXT(FROM Event TO Event, probability DOUBLE);
CREATE REL TABLE ALTERNATIVE_TO(FROM Event TO Event, confidence DOUBLE);
CREATE REL TABLE EXPANDS_TO(FROM Event TO Scenario, confidence DOUBLE);
CREATE REL TABLE INVOLVES(FROM Event TO Participant, support INT64)
