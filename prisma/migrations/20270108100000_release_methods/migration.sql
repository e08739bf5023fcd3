-- The steps of a run hand releases on, and those that it has made so far have the old shape.
UPDATE "Run" SET status = 'failed', message = 'It was under way when Tandem was upgraded. Start it again.' WHERE status = 'running';
