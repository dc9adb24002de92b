-- A writer's new rows wait in memory, in tables like the catalogue's and in these.

CREATE TABLE gone (source TEXT NOT NULL);
CREATE TABLE dropped (name TEXT NOT NULL);
CREATE TABLE moved (source TEXT NOT NULL, target TEXT NOT NULL, path TEXT NOT NULL, relative TEXT NOT NULL);
