-- From here on, the connection reaches no file but those in allowed_paths, and no setting can change.
set timezone = 'UTC';
set enable_progress_bar = false;
set enable_external_access = false;
set lock_configuration = true;
