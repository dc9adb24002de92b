-- A writer's new rows wait in memory, in tables like the catalogue's and in these two.

CREATE TABLE gone (source TEXT NOT NULL);
CREATE TABLE dropped (name TEXT NOT NULL);
