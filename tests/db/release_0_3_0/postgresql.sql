SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.attempts (
    callout_id bigint NOT NULL,
    number integer NOT NULL,
    started_at timestamp with time zone NOT NULL,
    duration_ms integer,
    outcome text,
    status_code integer,
    error text,
    response text,
    agent_id text,
    agent_source text,
    fact bigint,
    key_version integer,
    body_digest integer,
    encoding text
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    callout_id bigint,
    detail text NOT NULL,
    batch json,
    batch_first bigint,
    batch_last bigint
);
CREATE SEQUENCE public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_id_seq OWNED BY public.audit.id;
CREATE TABLE public.batch_chunks (
    chain_id bigint NOT NULL,
    number integer NOT NULL,
    content text NOT NULL
);
CREATE TABLE public.callouts (
    id bigint NOT NULL,
    case_id text NOT NULL,
    closed_at timestamp with time zone NOT NULL,
    case_number text,
    agent_id text,
    agent_source text,
    source text NOT NULL,
    state text NOT NULL,
    reason text,
    idempotency_key text NOT NULL,
    forced integer DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    trying_since timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    delivered_at timestamp with time zone,
    secret_key text,
    writeback text,
    writeback_error text,
    written_at timestamp with time zone,
    mirrored_state text,
    mirrored_count integer,
    announcement text,
    fact bigint,
    by_operator boolean DEFAULT false NOT NULL,
    key_version integer DEFAULT 0 NOT NULL,
    unknowns integer DEFAULT 0 NOT NULL,
    fields text,
    fields_for integer,
    unread_reply text,
    key_dismissed boolean DEFAULT false NOT NULL,
    delivered_before timestamp with time zone,
    checked_gap timestamp with time zone,
    voided_at timestamp with time zone,
    reason_detail text,
    no_key text
);
CREATE SEQUENCE public.callouts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.callouts_id_seq OWNED BY public.callouts.id;
CREATE TABLE public.chains (
    id bigint NOT NULL,
    state text NOT NULL,
    lane integer NOT NULL,
    "position" integer NOT NULL,
    shared json NOT NULL,
    created_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone,
    schedule text
);
CREATE SEQUENCE public.chains_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.chains_id_seq OWNED BY public.chains.id;
CREATE TABLE public.checkpoints (
    name text NOT NULL,
    value json NOT NULL,
    set_at timestamp with time zone NOT NULL
);
CREATE TABLE public.counters (
    minute timestamp with time zone NOT NULL,
    name text NOT NULL,
    value bigint NOT NULL
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    received_at timestamp with time zone NOT NULL,
    source text NOT NULL,
    case_id text,
    case_number text,
    status text,
    changed_at timestamp with time zone,
    closed_at timestamp with time zone,
    agent_id text,
    verdict text NOT NULL,
    reason text NOT NULL
);
CREATE SEQUENCE public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.events_id_seq OWNED BY public.events.id;
CREATE TABLE public.facts (
    case_id text NOT NULL,
    number bigint NOT NULL,
    kind text NOT NULL,
    at timestamp with time zone NOT NULL,
    source text,
    earliest timestamp with time zone,
    user_id text,
    basis text,
    credited text,
    closes boolean DEFAULT false NOT NULL,
    status text,
    merged boolean,
    seen_at timestamp with time zone,
    reason text,
    subject text
);
CREATE TABLE public.gate (
    id integer NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    paced_at timestamp with time zone,
    send_window double precision,
    failure_streak integer DEFAULT 0 NOT NULL,
    opened_at timestamp with time zone,
    resumed_at timestamp with time zone,
    first_started_at timestamp with time zone,
    pruned_before timestamp with time zone,
    shared_settings text DEFAULT '{}'::text NOT NULL,
    delivered_at timestamp with time zone,
    failing_since timestamp with time zone,
    failed_at timestamp with time zone,
    refused_since timestamp with time zone,
    refused_at timestamp with time zone,
    delivery_error text,
    delivery_status integer,
    refusals integer DEFAULT 0 NOT NULL,
    refusal text,
    api_at_fault boolean DEFAULT false NOT NULL,
    beat_at timestamp with time zone,
    gap_ended_at timestamp with time zone,
    settings_differ_since timestamp with time zone,
    rules_cursor bigint
);
CREATE TABLE public.jobs (
    id bigint NOT NULL,
    name text NOT NULL,
    ref bigint,
    lane integer NOT NULL,
    tries integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone,
    claim bigint,
    ahead boolean DEFAULT false NOT NULL,
    due_since timestamp with time zone,
    worker text,
    not_before timestamp with time zone
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000');
CREATE SEQUENCE public.jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.jobs_id_seq OWNED BY public.jobs.id;
CREATE TABLE public.links (
    chain_id bigint NOT NULL,
    "position" integer NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    arguments text NOT NULL,
    sets json NOT NULL,
    cursor json,
    chunks integer DEFAULT 0 NOT NULL,
    records bigint DEFAULT '0'::bigint NOT NULL,
    total bigint,
    failures integer DEFAULT 0 NOT NULL,
    losses integer DEFAULT 0 NOT NULL,
    error text,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    failing_since timestamp with time zone
);
CREATE TABLE public.lookups (
    id bigint NOT NULL,
    case_id text NOT NULL,
    source text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    wants_history boolean DEFAULT false NOT NULL
);
CREATE SEQUENCE public.lookups_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.lookups_id_seq OWNED BY public.lookups.id;
CREATE TABLE public.periodic_jobs (
    name text NOT NULL,
    cursor json,
    woken boolean DEFAULT false NOT NULL,
    error text,
    completed_at timestamp with time zone,
    succeeded_at timestamp with time zone,
    failing_since timestamp with time zone
);
CREATE TABLE public.report_days (
    day text NOT NULL,
    zone text NOT NULL,
    since timestamp with time zone NOT NULL,
    until timestamp with time zone NOT NULL,
    is_compared boolean NOT NULL,
    is_frozen boolean NOT NULL,
    fingerprint text,
    missing integer DEFAULT 0 NOT NULL,
    dismissed integer DEFAULT 0 NOT NULL,
    totals text DEFAULT '{}'::text NOT NULL
);
CREATE TABLE public.schedules (
    name text NOT NULL,
    cron text NOT NULL,
    next_run_at timestamp with time zone NOT NULL
);
CREATE TABLE public.sessions (
    digest text NOT NULL,
    token_digest text,
    expires_at timestamp with time zone NOT NULL,
    person json
);
CREATE TABLE public.tokens (
    name text NOT NULL,
    role text NOT NULL,
    digest text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE public.users (
    id text NOT NULL,
    type text,
    name text,
    email text
);
CREATE TABLE public.workers (
    id text NOT NULL,
    job_names json NOT NULL,
    settings text NOT NULL,
    lease double precision NOT NULL,
    beats bigint NOT NULL,
    beat_at timestamp with time zone NOT NULL,
    alive_since timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
ALTER TABLE ONLY public.callouts ALTER COLUMN id SET DEFAULT nextval('public.callouts_id_seq'::regclass);
ALTER TABLE ONLY public.chains ALTER COLUMN id SET DEFAULT nextval('public.chains_id_seq'::regclass);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN id SET DEFAULT nextval('public.jobs_id_seq'::regclass);
ALTER TABLE ONLY public.lookups ALTER COLUMN id SET DEFAULT nextval('public.lookups_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES
	('0010');
INSERT INTO public.attempts VALUES
	(1, 1, '2026-06-01 09:10:01.893775+00', 9, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000sax24IAA', 'closed_by', 1, 0, 1736623468, 'multipart'),
	(4, 1, '2026-06-01 09:10:02.601356+00', 1, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000sax24IAA', 'closed_by', 1, 0, 1363804912, 'multipart'),
	(5, 1, '2026-06-01 09:10:02.825646+00', 2, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000Uufq7IAB', 'closed_by', 1, 0, 70226410, 'multipart'),
	(5, 2, '2026-06-01 09:10:03.176861+00', 2, 'rejected', 422, 'HTTP 422: Scripted failure', '{"success": false, "error": "Scripted failure"}', '005Qy00000Cp0gPIAR', 'operator', 1, 1, 630823471, 'multipart'),
	(6, 1, '2026-06-01 09:10:03.277896+00', 1, 'unknown', 504, 'HTTP 504: Scripted failure', '{"success": false, "error": "Scripted failure"}', '005Qy000007EOeAIAW', 'closed_by', 1, 0, 33773185, 'multipart'),
	(7, 1, '2026-06-01 09:10:03.485836+00', 2, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000GHEE1IAP', 'closed_by', 2, 0, 928971814, 'multipart'),
	(8, 1, '2026-06-01 09:11:13.900955+00', 2, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000sax24IAA', 'case_history', 2, 0, 1865975838, 'multipart'),
	(9, 1, '2026-06-01 09:11:14.058616+00', 2, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000Uufq7IAB', 'closed_by', 1, 0, 707509553, 'multipart'),
	(10, 1, '2026-06-01 09:11:34.314433+00', 15, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000yBZ4JIAW', 'closed_by', 2, 0, 416351588, 'multipart'),
	(11, 1, '2026-06-01 09:11:34.666674+00', 3, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy000007EOeAIAW', 'closed_by', 1, 0, 418143823, 'multipart'),
	(12, 1, '2026-06-01 09:11:34.983789+00', 1, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000GHEE1IAP', 'closed_by', 1, 0, 12762773, 'multipart'),
	(13, 1, '2026-06-01 09:11:35.296564+00', 1, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000sax24IAA', 'closed_by', 1, 0, 1768976233, 'multipart'),
	(14, 1, '2026-06-01 09:11:55.673697+00', 1, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000yBZ4JIAW', 'closed_by', 2, 0, 615565889, 'multipart'),
	(15, 1, '2026-06-01 09:11:56.131216+00', 2, 'success', 200, NULL, '{"success": true, "token": "***"}', '005Qy00000Uufq7IAB', 'closed_by', 1, 0, 42072881, 'multipart'),
	(16, 1, '2026-06-01 09:11:56.305593+00', 1, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy000007EOeAIAW', 'closed_by', 1, 0, 2095402075, 'multipart'),
	(17, 1, '2026-06-01 09:11:56.933974+00', 6, 'error', 500, 'HTTP 500: Could not process the Case', '{"success": false, "error": "Could not process the Case"}', '005Qy00000GHEE1IAP', 'closed_by', 1, 0, 1915356257, 'multipart'),
	(18, 1, '2026-06-01 09:11:57.109293+00', NULL, NULL, NULL, NULL, NULL, '005Qy00000sax24IAA', 'closed_by', 1, 0, 823336558, 'multipart');
INSERT INTO public.audit VALUES
	(1, '2026-06-01 09:10:02.151278+00', 'operator', 'pause', NULL, '', NULL, NULL, NULL),
	(2, '2026-06-01 09:10:02.547564+00', 'operator', 'resume', NULL, '', NULL, NULL, NULL),
	(3, '2026-06-01 09:10:02.758978+00', 'operator', 'void', 4, 'it was delivered; reason: a mistake', NULL, NULL, NULL),
	(4, '2026-06-01 09:10:03.155147+00', 'operator', 'change_agent', 5, 'from 005Qy00000Uufq7IAB to 005Qy00000Cp0gPIAR', NULL, NULL, NULL),
	(5, '2026-06-01 09:10:03.155147+00', 'operator', 'force_resend', 5, 'it was delivered', NULL, NULL, NULL),
	(6, '2026-06-01 09:10:03.370602+00', 'operator', 'cancel', 6, 'it was retrying', NULL, NULL, NULL),
	(7, '2026-06-01 09:11:34.972637+00', 'cli', 'dismiss_keys', NULL, '1 callouts', NULL, NULL, NULL),
	(8, '2026-06-01 09:11:56.895359+00', 'cli', 'token.create', NULL, 'viewer, viewer', NULL, NULL, NULL),
	(9, '2026-06-01 09:11:56.895359+00', 'cli', 'token.create', NULL, 'night shift, operator', NULL, NULL, NULL),
	(10, '2026-06-01 09:11:56.895359+00', 'cli', 'token.create', NULL, 'revoked, operator', NULL, NULL, NULL),
	(11, '2026-06-01 09:11:56.895359+00', 'cli', 'token.revoke', NULL, 'revoked', NULL, NULL, NULL),
	(12, '2026-06-01 09:11:57.206773+00', 'operator', 'pause', NULL, '', NULL, NULL, NULL),
	(13, '2026-06-01 09:11:57.465158+00', 'operator', 'resume', NULL, '', NULL, NULL, NULL);
INSERT INTO public.batch_chunks VALUES
	(1, 2, '[20, 21, 22, 23, 24, 25, 26, 27, 28, 29]'),
	(1, 3, '[30, 31, 32, 33, 34, 35, 36, 37, 38, 39]'),
	(1, 4, '[40, 41, 42, 43, 44, 45, 46, 47, 48, 49]');
INSERT INTO public.callouts VALUES
	(1, '500Qy00000GHEE1IAP', '2026-06-01 09:10:01+00', '00001001', '005Qy00000sax24IAA', 'closed_by', 'record', 'delivered', NULL, '5783f37c99442d927bd106c80ba43885', 0, 0, NULL, '2026-06-01 09:10:01.562295+00', '2026-06-01 09:10:01.944712+00', NULL, 'written', NULL, '2026-06-01 09:10:02.096857+00', NULL, NULL, NULL, 1, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:10:01.576156+00', NULL, NULL, NULL),
	(2, '500Qy00000Uufq7IAB', '2026-06-01 09:10:02+00', '00001003', '005Qy000007EOeAIAW', 'closed_by', 'record', 'cancelled', 'already_sent', 'c9aadc49ea995c1b0d642694588572ab', 0, 0, NULL, '2026-06-01 09:10:02.246704+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'due', 1, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:10:01.576156+00', NULL, NULL, NULL),
	(3, '500Qy000007EOeAIAW', '2026-06-01 09:05:02+00', '00001004', '005Qy00000GHEE1IAP', 'closed_by', 'record', 'held', 'later_receipt', '9615b216ef9deb03db3a0a79c9c23c54', 0, 0, NULL, '2026-06-01 09:10:02.447134+00', NULL, NULL, NULL, NULL, NULL, 'held', 0, 'due', 1, false, 0, 0, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL),
	(4, '500Qy00000jY7SDIA0', '2026-06-01 09:10:02+00', '00001005', '005Qy00000sax24IAA', 'closed_by', 'record', 'delivered', NULL, 'afa5b49d70d8a9b9c1a65c30211da9f6', 0, 0, NULL, '2026-06-01 09:10:02.594506+00', '2026-06-01 09:10:02.606515+00', NULL, 'written', NULL, '2026-06-01 09:10:02.699702+00', NULL, NULL, NULL, 1, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:10:01.576156+00', '2026-06-01 09:10:02.758978+00', NULL, NULL),
	(8, '500Qy00000Cp0gPIAR', '2026-06-01 09:10:03+00', '00001009', '005Qy00000sax24IAA', 'case_history', 'reconcile', 'delivered', NULL, '401116a1aa4baf363d852c30c65496f1', 0, 0, NULL, '2026-06-01 09:11:13.894618+00', '2026-06-01 09:11:13.913112+00', NULL, 'written', NULL, '2026-06-01 09:11:14.03341+00', NULL, NULL, NULL, 2, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:11:13.606769+00', NULL, NULL, NULL),
	(5, '500Qy00000LrqGGIAZ', '2026-06-01 09:10:02+00', '00001006', '005Qy00000Cp0gPIAR', 'operator', 'record', 'failed', 'error', '8d03a5cfb9b554a2fdfc1705aa33e6a9', 1, 1, '2026-06-01 09:10:03.176861+00', '2026-06-01 09:10:02.818457+00', NULL, NULL, 'written', NULL, '2026-06-01 09:10:03.061916+00', 'failed', 2, NULL, 1, true, 1, 0, NULL, NULL, NULL, false, '2026-06-01 09:10:02.839016+00', '2026-06-01 09:10:01.576156+00', NULL, 'HTTP 422: Scripted failure', NULL),
	(6, '500Qy00000yBZ4JIAW', '2026-06-01 09:10:03+00', '00001007', '005Qy000007EOeAIAW', 'closed_by', 'record', 'cancelled', 'by_operator', '646656b5c894bd3d5583853dbfa5d3b5', 0, 1, '2026-06-01 09:10:03.277896+00', '2026-06-01 09:10:03.270893+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, true, 0, 1, NULL, NULL, NULL, false, NULL, '2026-06-01 09:10:01.576156+00', NULL, 'operator', NULL),
	(7, '500Qy00000aVHsMIAW', '2026-06-01 09:10:03+00', '00001008', '005Qy00000GHEE1IAP', 'closed_by', 'change_event', 'delivered', NULL, '761b89be4deb92ff1faa46e0dba50613', 0, 0, NULL, '2026-06-01 09:10:03.475019+00', '2026-06-01 09:10:03.492987+00', NULL, 'written', NULL, '2026-06-01 09:10:03.526526+00', NULL, NULL, NULL, 2, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:10:01.576156+00', NULL, NULL, NULL),
	(9, '500Qy00000p8jUSIAY', '2026-06-01 09:11:14+00', '00001010', '005Qy00000Uufq7IAB', 'closed_by', 'record', 'delivered', NULL, '0469001881f6f0e45f301ffaf6f792f7', 0, 0, NULL, '2026-06-01 09:11:14.051858+00', '2026-06-01 09:11:14.070087+00', NULL, 'written', NULL, '2026-06-01 09:11:14.200071+00', NULL, NULL, NULL, 1, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:11:13.606769+00', NULL, NULL, NULL),
	(10, '500Qy00000p8jUSIAY', '2026-06-01 09:11:34+00', '00001010', '005Qy00000yBZ4JIAW', 'closed_by', 'record', 'delivered', NULL, 'ee14e91fbd25e1f2cc2ed9e60bb99d10', 0, 0, NULL, '2026-06-01 09:11:34.307837+00', '2026-06-01 09:11:34.446428+00', NULL, 'written', NULL, '2026-06-01 09:11:34.591658+00', NULL, NULL, NULL, 2, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:11:13.606769+00', NULL, NULL, NULL),
	(11, '500Qy00000RSSIVIA5', '2026-06-01 09:11:34+00', '00001011', '005Qy000007EOeAIAW', 'closed_by', 'record', 'delivered', NULL, '6f444e4f8271bc9166e51d92fd019087', 0, 0, NULL, '2026-06-01 09:11:34.662368+00', '2026-06-01 09:11:34.678001+00', 'cf7141798921:gAAAAABrNwSStv0m9vpQmsyNwB3FUOu3nEVOQgao4MNsMYRz0dCHD9Yq1V9NrHo5eGgipI0iFMNJDJZX7At0waA5HjtFMTChJJFmaZ0sEsdAL1SZqkf_VdFovVKxWRmbXtkaWIQm7A6P', 'failed', 'FIELD_CUSTOM_VALIDATION_EXCEPTION: A closed Case cannot be edited', NULL, NULL, NULL, NULL, 1, false, 0, 0, NULL, NULL, NULL, true, NULL, '2026-06-01 09:11:13.606769+00', NULL, NULL, NULL),
	(12, '500Qy000003mB6YIAU', '2026-06-01 09:11:34+00', '00001012', '005Qy00000GHEE1IAP', 'closed_by', 'record', 'delivered', NULL, '2d5579da8c24bdd591beebc87c0a28c6', 0, 0, NULL, '2026-06-01 09:11:34.977607+00', '2026-06-01 09:11:34.987719+00', 'cf7141798921:gAAAAABrNwSTLYWCXZKHG0EZzaQ7fIsMywJAp5rhzpZaQ-I8rkKjCqwXTKmct5lZ1Ns9YNcIZokrqdPJONqX80_-tRDZe-lQAwlbIMrrHR6xwUcuTXTzhokcLQyNy5-qOOYKoo40bBmx', 'failed', 'FIELD_CUSTOM_VALIDATION_EXCEPTION: A closed Case cannot be edited', NULL, NULL, NULL, NULL, 1, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:11:13.606769+00', NULL, NULL, NULL),
	(13, '500Qy00000g5tubIAA', '2026-06-01 09:11:35+00', '00001013', '005Qy00000sax24IAA', 'closed_by', 'record', 'delivered', NULL, '6d7a26362a1aac764cd7300b6a95a958', 0, 0, NULL, '2026-06-01 09:11:35.290268+00', '2026-06-01 09:11:35.300619+00', 'cf7141798921:gAAAAABrNwSTOcm43-Wr05xS0CcuxDJ4bntmIHwcaoH6IMnzpNELMlCxJlzXXYCWs3XG_eSYXfbw1Vg3seI_6hxgPbN4AS7gbskO3ti4IXUDIqgfPMh1AddAJu_Dfd0Hsc0LF-nNEzF4', 'skipped', NULL, NULL, NULL, NULL, NULL, 1, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:11:13.606769+00', NULL, NULL, 'later_closure'),
	(14, '500Qy00000g5tubIAA', '2026-06-01 09:11:55+00', '00001013', '005Qy00000yBZ4JIAW', 'closed_by', 'record', 'delivered', NULL, '6bc6163ba10ac4c77639c44515730d6e', 0, 0, NULL, '2026-06-01 09:11:55.666393+00', '2026-06-01 09:11:55.67839+00', 'cf7141798921:gAAAAABrNwSTU0LVIUJYZ1Hr9RIFhz1AqMPIGVdpMx1o9G0kY8Cjjqn4D9FaWkFsb1yTzJE0lz19-dCCXCceT0WOUdY6t68XKHcKKb2uAPACvVSzPbUvxgpSXJ0nDZq1TkJr3q4AkGLL', 'failed', 'FIELD_CUSTOM_VALIDATION_EXCEPTION: A closed Case cannot be edited', NULL, NULL, NULL, NULL, 2, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:11:13.606769+00', NULL, NULL, NULL),
	(15, '500Qy00000IPcieIAD', '2026-06-01 09:11:56+00', '00001014', '005Qy00000Uufq7IAB', 'closed_by', 'record', 'delivered', NULL, 'cf85b6367002a1af9cd52cc2bf8154f0', 0, 0, NULL, '2026-06-01 09:11:56.121633+00', '2026-06-01 09:11:56.13907+00', NULL, 'written', NULL, '2026-06-01 09:11:56.198543+00', NULL, NULL, NULL, 1, false, 0, 0, NULL, NULL, 'cf7141798921:gAAAAABrNwSUwNq02QKKfLPL0tTfq3IyTJ1RsaZlEjyoiuSb-1q2g-td4hi86bl0C6as8OjRY4JiqRmZ1AWB3Rip9LANG1GebHBYhSXP70InC7crG0zd_eqRqv_E86O1KShD_WBP5BHcovQiq9Ci1yK-FpTbKFpvYuyt5exs-1LGjHqrEJCMPOg=', false, NULL, '2026-06-01 09:11:13.606769+00', NULL, NULL, 'not_given'),
	(16, '500Qy00000ujLWhIAM', '2026-06-01 09:11:56+00', '00001015', '005Qy000007EOeAIAW', 'closed_by', 'record', 'delivered', NULL, 'be723d5eb73078731426403a15423eeb', 0, 0, NULL, '2026-06-01 09:11:56.299055+00', '2026-06-01 09:11:56.310688+00', 'cf7141798921:gAAAAABrNwSUFAduVztT6Fjte7LYPvnppb-GfzE6sbjkVf8OO5dgr75Azmp19b3PF6HzRzBt1ANaQnuZIHToGo5j3s_9EFWUuR7ghKSm26lR4HvgT1DwJhGCYgheNXnkOUEPNURk7SG5', 'pending', NULL, NULL, NULL, NULL, NULL, 1, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:11:13.606769+00', NULL, NULL, NULL),
	(17, '500Qy00000X34KkIAJ', '2026-06-01 09:11:56+00', '00001016', '005Qy00000GHEE1IAP', 'closed_by', 'record', 'retrying', 'error', 'ef6ce2e6337f8ddb9c098b3132432dca', 0, 1, '2026-06-01 09:11:56.933974+00', '2026-06-01 09:11:56.924997+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:11:13.606769+00', NULL, 'HTTP 500: Could not process the Case', NULL),
	(18, '500Qy000009Mn8nIAC', '2026-06-01 09:11:57+00', '00001017', '005Qy00000sax24IAA', 'closed_by', 'record', 'pending', NULL, 'd430fbd65546e25ed49ad4bee15d2cac', 0, 0, NULL, '2026-06-01 09:11:57.105587+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:11:13.606769+00', NULL, NULL, NULL),
	(19, '500Qy00000lgVwqIAE', '2026-06-01 09:11:57+00', '00001018', '005Qy00000Uufq7IAB', 'closed_by', 'record', 'pending', NULL, 'd6071f1dd48ffba5f05e340005db778d', 0, 0, NULL, '2026-06-01 09:11:57.258106+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'due', 1, false, 0, 0, NULL, NULL, NULL, false, NULL, '2026-06-01 09:11:13.606769+00', NULL, NULL, NULL);
INSERT INTO public.chains VALUES
	(1, 'running', 5, 1, '{"sum": 1190}', '2026-06-01 09:11:56.400031+00', NULL, NULL),
	(2, 'running', 5, 1, '{"sum": 1045}', '2026-06-01 09:11:56.5828+00', NULL, NULL),
	(3, 'running', 5, 1, '{"sum": 1000}', '2026-06-01 09:11:56.686327+00', NULL, NULL),
	(4, 'failed', 5, 1, '{"sum": 1000}', '2026-06-01 09:11:56.790732+00', '2026-06-01 09:11:56.816154+00', NULL);
INSERT INTO public.checkpoints VALUES
	('org', '"00DQy000000012WMAQ"', '2026-06-01 09:00:01.291903+00'),
	('keys_retried', 'true', '2026-06-01 09:00:01.409303+00'),
	('statuses', '{"new": false, "working": false, "escalated": false, "closed": true, "resolved": true, "closed_no_response": true, "merged": true, "closed - no response": true}', '2026-06-01 09:11:56.884319+00'),
	('users_read', '{"types": ["Standard"], "until": "2026-06-01T09:11:56Z"}', '2026-06-01 09:11:56.922183+00'),
	('obeyed', '[]', '2026-06-01 09:11:56.932244+00'),
	('reconciled', '"2026-06-01T09:11:56Z"', '2026-06-01 09:11:56.969942+00'),
	('org_time', '{"time": "2026-06-01T09:11:56Z", "skew": 0.0}', '2026-06-01 09:11:57.002324+00'),
	('allowance', '[59, 5000000]', '2026-06-01 09:11:57.002324+00'),
	('history_read', '"2026-06-01T09:11:56Z"', '2026-06-01 09:11:57.010182+00'),
	('audit_logged', '13', '2026-06-01 09:11:57.503192+00');
INSERT INTO public.counters VALUES
	('2026-06-01 09:10:00+00', 'undelivered', 1),
	('2026-06-01 09:10:00+00', 'rejected', 1),
	('2026-06-01 09:10:00+00', 'unknown', 1),
	('2026-06-01 09:10:00+00', 'success', 4),
	('2026-06-01 09:10:00+00', 'duration_ms', 17),
	('2026-06-01 09:10:00+00', 'within_50', 6),
	('2026-06-01 09:10:00+00', 'delivered', 4),
	('2026-06-01 09:11:00+00', 'success', 9),
	('2026-06-01 09:11:00+00', 'delivered', 9),
	('2026-06-01 09:11:00+00', 'error', 1),
	('2026-06-01 09:11:00+00', 'duration_ms', 34),
	('2026-06-01 09:11:00+00', 'within_50', 10);
INSERT INTO public.events VALUES
	(1, '2026-06-01 09:10:01.562295+00', 'record', '500Qy00000GHEE1IAP', '00001001', 'Closed', '2026-06-01 09:10:01+00', '2026-06-01 09:10:01+00', '005Qy00000sax24IAA', 'closure', 'new_closure'),
	(2, '2026-06-01 09:10:02.199091+00', 'record', '500Qy00000sax24IAA', '00001002', 'Closed', '2026-06-01 09:10:02+00', '2026-06-01 09:10:02+00', '005Qy00000Uufq7IAB', 'ignored', 'already_sent'),
	(3, '2026-06-01 09:10:02.246704+00', 'record', '500Qy00000Uufq7IAB', '00001003', 'Closed', '2026-06-01 09:10:02+00', '2026-06-01 09:10:02+00', '005Qy000007EOeAIAW', 'closure', 'new_closure'),
	(4, '2026-06-01 09:10:02.342562+00', 'record', '500Qy00000Uufq7IAB', '00001003', 'Closed', '2026-06-01 09:10:02+00', '2026-06-01 09:10:02+00', '005Qy000007EOeAIAW', 'ignored', 'already_sent'),
	(5, '2026-06-01 09:10:02.447134+00', 'record', '500Qy000007EOeAIAW', '00001004', 'Closed', '2026-06-01 09:05:02+00', '2026-06-01 09:05:02+00', '005Qy00000GHEE1IAP', 'held', 'in_doubt'),
	(6, '2026-06-01 09:10:02.594506+00', 'record', '500Qy00000jY7SDIA0', '00001005', 'Closed', '2026-06-01 09:10:02+00', '2026-06-01 09:10:02+00', '005Qy00000sax24IAA', 'closure', 'new_closure'),
	(7, '2026-06-01 09:10:02.818457+00', 'record', '500Qy00000LrqGGIAZ', '00001006', 'Closed', '2026-06-01 09:10:02+00', '2026-06-01 09:10:02+00', '005Qy00000Uufq7IAB', 'closure', 'new_closure'),
	(8, '2026-06-01 09:10:03.270893+00', 'record', '500Qy00000yBZ4JIAW', '00001007', 'Closed', '2026-06-01 09:10:03+00', '2026-06-01 09:10:03+00', '005Qy000007EOeAIAW', 'closure', 'new_closure'),
	(9, '2026-06-01 09:10:03.426573+00', 'change_event', '500Qy00000aVHsMIAW', NULL, 'Closed', '2026-06-01 09:10:03+00', '2026-06-01 09:10:03+00', '005Qy00000GHEE1IAP', 'lookup', 'case_unread'),
	(10, '2026-06-01 09:10:03.475019+00', 'lookup', '500Qy00000aVHsMIAW', '00001008', 'Closed', '2026-06-01 09:10:03+00', '2026-06-01 09:10:03+00', '005Qy00000GHEE1IAP', 'closure', 'new_closure'),
	(11, '2026-06-01 09:11:13.894618+00', 'reconcile', '500Qy00000Cp0gPIAR', '00001009', NULL, '2026-06-01 09:10:03+00', '2026-06-01 09:10:03+00', '005Qy00000sax24IAA', 'closure', 'new_closure'),
	(12, '2026-06-01 09:11:14.051858+00', 'record', '500Qy00000p8jUSIAY', '00001010', 'Closed', '2026-06-01 09:11:14+00', '2026-06-01 09:11:14+00', '005Qy00000Uufq7IAB', 'closure', 'new_closure'),
	(13, '2026-06-01 09:11:34.307837+00', 'record', '500Qy00000p8jUSIAY', '00001010', 'Closed', '2026-06-01 09:11:34+00', '2026-06-01 09:11:34+00', '005Qy00000yBZ4JIAW', 'closure', 'new_closure'),
	(14, '2026-06-01 09:11:34.662368+00', 'record', '500Qy00000RSSIVIA5', '00001011', 'Closed', '2026-06-01 09:11:34+00', '2026-06-01 09:11:34+00', '005Qy000007EOeAIAW', 'closure', 'new_closure'),
	(15, '2026-06-01 09:11:34.977607+00', 'record', '500Qy000003mB6YIAU', '00001012', 'Closed', '2026-06-01 09:11:34+00', '2026-06-01 09:11:34+00', '005Qy00000GHEE1IAP', 'closure', 'new_closure'),
	(16, '2026-06-01 09:11:35.290268+00', 'record', '500Qy00000g5tubIAA', '00001013', 'Closed', '2026-06-01 09:11:35+00', '2026-06-01 09:11:35+00', '005Qy00000sax24IAA', 'closure', 'new_closure'),
	(17, '2026-06-01 09:11:55.666393+00', 'record', '500Qy00000g5tubIAA', '00001013', 'Closed', '2026-06-01 09:11:55+00', '2026-06-01 09:11:55+00', '005Qy00000yBZ4JIAW', 'closure', 'new_closure'),
	(18, '2026-06-01 09:11:56.121633+00', 'record', '500Qy00000IPcieIAD', '00001014', 'Closed', '2026-06-01 09:11:56+00', '2026-06-01 09:11:56+00', '005Qy00000Uufq7IAB', 'closure', 'new_closure'),
	(19, '2026-06-01 09:11:56.299055+00', 'record', '500Qy00000ujLWhIAM', '00001015', 'Closed', '2026-06-01 09:11:56+00', '2026-06-01 09:11:56+00', '005Qy000007EOeAIAW', 'closure', 'new_closure'),
	(20, '2026-06-01 09:11:56.924997+00', 'record', '500Qy00000X34KkIAJ', '00001016', 'Closed', '2026-06-01 09:11:56+00', '2026-06-01 09:11:56+00', '005Qy00000GHEE1IAP', 'closure', 'new_closure'),
	(21, '2026-06-01 09:11:57.105587+00', 'record', '500Qy000009Mn8nIAC', '00001017', 'Closed', '2026-06-01 09:11:57+00', '2026-06-01 09:11:57+00', '005Qy00000sax24IAA', 'closure', 'new_closure'),
	(22, '2026-06-01 09:11:57.258106+00', 'record', '500Qy00000lgVwqIAE', '00001018', 'Closed', '2026-06-01 09:11:57+00', '2026-06-01 09:11:57+00', '005Qy00000Uufq7IAB', 'closure', 'new_closure'),
	(23, '2026-06-01 09:11:57.516105+00', 'record', '500Qy00000O0EktIAF', NULL, NULL, NULL, NULL, NULL, 'lookup', 'IsClosed and Status are missing');
INSERT INTO public.facts VALUES
	('500Qy00000GHEE1IAP', 1, 'closed', '2026-06-01 09:10:01+00', 'record', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:10:01+00', NULL, NULL),
	('500Qy00000GHEE1IAP', 2, 'closed', '2026-06-01 09:10:01+00', 'reconcile', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:10:01+00', NULL, NULL),
	('500Qy00000sax24IAA', 1, 'closed', '2026-06-01 09:10:02+00', 'record', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:10:02+00', NULL, NULL),
	('500Qy00000sax24IAA', 2, 'receipt', '2026-06-01 09:10:02+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL),
	('500Qy00000sax24IAA', 3, 'left_out', '2026-06-01 09:10:02+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, 'already_sent', NULL),
	('500Qy00000Uufq7IAB', 1, 'closed', '2026-06-01 09:10:02+00', 'record', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:10:02+00', NULL, NULL),
	('500Qy00000Uufq7IAB', 2, 'receipt', '2026-06-01 09:10:02+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL),
	('500Qy00000Uufq7IAB', 3, 'left_out', '2026-06-01 09:10:02+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, 'already_sent', NULL),
	('500Qy000007EOeAIAW', 1, 'closed', '2026-06-01 09:05:02+00', 'record', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:05:02+00', NULL, NULL),
	('500Qy000007EOeAIAW', 2, 'receipt', '2026-06-01 09:10:02+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL),
	('500Qy00000jY7SDIA0', 1, 'closed', '2026-06-01 09:10:02+00', 'record', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:10:02+00', NULL, NULL),
	('500Qy00000LrqGGIAZ', 1, 'closed', '2026-06-01 09:10:02+00', 'record', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:10:02+00', NULL, NULL),
	('500Qy000007EOeAIAW', 3, 'closed', '2026-06-01 09:05:02+00', 'reconcile', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:05:02+00', NULL, NULL),
	('500Qy00000Uufq7IAB', 4, 'closed', '2026-06-01 09:10:02+00', 'reconcile', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:10:02+00', NULL, NULL),
	('500Qy00000sax24IAA', 4, 'closed', '2026-06-01 09:10:02+00', 'reconcile', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:10:02+00', NULL, NULL),
	('500Qy00000yBZ4JIAW', 1, 'closed', '2026-06-01 09:10:03+00', 'record', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:10:03+00', NULL, NULL),
	('500Qy00000aVHsMIAW', 1, 'moved', '2026-06-01 09:10:03+00', 'change_event', '2026-06-01 09:00:03+00', '005Qy00000GHEE1IAP', 'change_user', NULL, true, 'closed', false, '2026-06-01 09:10:03+00', NULL, NULL),
	('500Qy00000aVHsMIAW', 2, 'closed', '2026-06-01 09:10:03+00', 'lookup', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:10:03+00', NULL, NULL),
	('500Qy00000LrqGGIAZ', 2, 'closed', '2026-06-01 09:10:02+00', 'reconcile', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:10:02+00', NULL, NULL),
	('500Qy00000yBZ4JIAW', 2, 'closed', '2026-06-01 09:10:03+00', 'reconcile', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:10:03+00', NULL, NULL),
	('500Qy00000Cp0gPIAR', 1, 'open', '2026-06-01 09:10:13+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL),
	('500Qy00000Cp0gPIAR', 2, 'moved', '2026-06-01 09:10:03+00', 'reconcile', '2026-06-01 09:00:03+00', '005Qy00000sax24IAA', 'case_history', NULL, true, 'closed', NULL, '2026-06-01 09:10:03+00', NULL, NULL),
	('500Qy00000p8jUSIAY', 1, 'closed', '2026-06-01 09:11:14+00', 'record', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:11:14+00', NULL, NULL),
	('500Qy00000p8jUSIAY', 2, 'closed', '2026-06-01 09:11:34+00', 'record', NULL, '005Qy00000yBZ4JIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:11:34+00', NULL, NULL),
	('500Qy00000p8jUSIAY', 3, 'closed', '2026-06-01 09:11:34+00', 'reconcile', NULL, '005Qy00000yBZ4JIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:11:34+00', NULL, NULL),
	('500Qy00000RSSIVIA5', 1, 'closed', '2026-06-01 09:11:34+00', 'record', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:11:34+00', NULL, NULL),
	('500Qy000003mB6YIAU', 1, 'closed', '2026-06-01 09:11:34+00', 'record', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:11:34+00', NULL, NULL),
	('500Qy00000g5tubIAA', 1, 'closed', '2026-06-01 09:11:35+00', 'record', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:11:35+00', NULL, NULL),
	('500Qy00000g5tubIAA', 2, 'closed', '2026-06-01 09:11:55+00', 'record', NULL, '005Qy00000yBZ4JIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:11:55+00', NULL, NULL),
	('500Qy00000IPcieIAD', 1, 'closed', '2026-06-01 09:11:56+00', 'record', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:11:56+00', NULL, NULL),
	('500Qy00000ujLWhIAM', 1, 'closed', '2026-06-01 09:11:56+00', 'record', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:11:56+00', NULL, NULL),
	('500Qy00000X34KkIAJ', 1, 'closed', '2026-06-01 09:11:56+00', 'record', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:11:56+00', NULL, NULL),
	('500Qy000009Mn8nIAC', 1, 'closed', '2026-06-01 09:11:57+00', 'record', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:11:57+00', NULL, NULL),
	('500Qy00000lgVwqIAE', 1, 'closed', '2026-06-01 09:11:57+00', 'record', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:11:57+00', NULL, NULL);
INSERT INTO public.gate VALUES
	(1, false, NULL, 49.83333333333336, 1, NULL, '2026-06-01 09:11:57.465158+00', '2026-06-01 09:00:01.291903+00', NULL, '{"max_running_jobs": 50, "workforce_rate_limit": null, "workforce_url": "http://127.0.0.1:38703/closed-cases", "workforce_encoding": "multipart", "workforce_fields": {"id": "Id", "agentid": "Agent.Id"}, "start_at": null, "case_filter": null, "repeat_window": null, "hold_above": null, "agent_user_types": ["Standard"], "agent_field": null, "ignored_agents": [], "ignored_statuses": ["Merged"], "closed_statuses": ["Closed"], "salesforce_prefix": "Caserelay_", "org_connected": true}', '2026-06-01 09:11:56.310688+00', '2026-06-01 09:11:56.933974+00', '2026-06-01 09:11:56.977632+00', NULL, NULL, 'HTTP 500: Could not process the Case', 500, 0, NULL, false, '2026-06-01 09:11:56.604205+00', '2026-06-01 09:11:13.606769+00', NULL, NULL);
INSERT INTO public.jobs VALUES
	(64, 'caserelay.mirror retention', 0, 0, 0, '2026-06-01 10:10:02.028682+00', NULL, false, '2026-06-01 09:10:02.028682+00', NULL, NULL),
	(137, 'caserelay.rules', 0, 0, 0, '2026-06-01 09:12:13.746422+00', NULL, false, '2026-06-01 09:11:13.746422+00', NULL, NULL),
	(144, 'caserelay.retention', 0, 0, 0, '2026-06-01 10:11:13.746422+00', NULL, false, '2026-06-01 09:11:13.746422+00', NULL, NULL),
	(145, 'caserelay.log retention', 0, 0, 0, '2026-06-01 10:11:13.746422+00', NULL, false, '2026-06-01 09:11:13.746422+00', NULL, NULL),
	(286, 'tests.db.release_0_1_0.plugin.AddBatch', 1, 5, 0, NULL, 3865534805446536567, false, '2026-06-01 09:11:56.476033+00', 'host:26994:90de', NULL),
	(295, 'tests.db.release_0_1_0.plugin.AddWalk', 2, 5, 0, '2026-06-01 09:12:26.607719+00', NULL, false, '2026-06-01 09:11:56.613616+00', NULL, NULL),
	(301, 'tests.db.release_0_1_0.plugin.AddInAnHour', 3, 5, 0, '2026-06-01 10:11:56.698371+00', NULL, false, '2026-06-01 09:11:56.706578+00', NULL, NULL),
	(321, 'caserelay.callout', 17, 2, 1, '2026-06-01 09:20:51.830742+00', NULL, false, '2026-06-01 09:11:56.977632+00', NULL, '2026-06-01 09:11:56.977632+00'),
	(324, 'caserelay.history', 0, 0, 0, '2026-06-01 09:11:59.013178+00', NULL, false, '2026-06-01 09:11:57.013178+00', NULL, NULL),
	(329, 'caserelay.callout', 18, 2, 0, NULL, 2456416910126853302, false, '2026-06-01 09:11:57.105587+00', 'host:26994:90de', NULL),
	(336, 'caserelay.callout', 19, 2, 0, NULL, NULL, false, '2026-06-01 09:11:57.258106+00', NULL, NULL),
	(335, 'caserelay.writeback', 0, 0, 0, NULL, NULL, false, '2026-06-01 09:11:57.352185+00', NULL, NULL),
	(337, 'caserelay.lookup', 0, 0, 0, NULL, NULL, false, '2026-06-01 09:11:57.362531+00', NULL, NULL),
	(338, 'caserelay.receipts', 0, 0, 0, NULL, NULL, false, '2026-06-01 09:11:57.362531+00', NULL, NULL),
	(339, 'caserelay.fields', 0, 0, 0, NULL, NULL, false, '2026-06-01 09:11:57.454725+00', NULL, NULL),
	(340, 'caserelay.mirror', 0, 0, 0, NULL, NULL, false, '2026-06-01 09:11:57.458319+00', NULL, NULL),
	(341, 'caserelay.on_case_closed', 0, 4, 0, NULL, NULL, false, '2026-06-01 09:11:57.503192+00', NULL, NULL),
	(306, 'caserelay.reseal', 0, 0, 0, NULL, NULL, false, '2026-06-01 09:11:57.79346+00', NULL, NULL),
	(308, 'caserelay.recover_keys', 0, 0, 0, NULL, NULL, false, '2026-06-01 09:11:57.79346+00', NULL, NULL),
	(311, 'caserelay.proof', 0, 0, 0, NULL, NULL, false, '2026-06-01 09:11:57.834177+00', NULL, NULL),
	(315, 'caserelay.users', 0, 0, 0, NULL, NULL, false, '2026-06-01 09:11:57.933974+00', NULL, NULL),
	(317, 'caserelay.resend requests', 0, 0, 0, NULL, NULL, false, '2026-06-01 09:11:57.963174+00', NULL, NULL),
	(322, 'caserelay.reconcile', 0, 0, 0, NULL, NULL, false, '2026-06-01 09:11:57.99443+00', NULL, NULL),
	(325, 'caserelay.totals', 0, 0, 0, NULL, NULL, false, '2026-06-01 09:11:58.013178+00', NULL, NULL);
INSERT INTO public.links VALUES
	(1, 2, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(1, 0, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{"sum": 500}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-01 09:11:56.411788+00', '2026-06-01 09:11:56.426463+00', NULL),
	(1, 1, 'tests.db.release_0_1_0.plugin.AddBatch', 'batch', '{"count":50}', '{}', NULL, 2, 20, 50, 0, 0, NULL, '2026-06-01 09:11:56.426463+00', NULL, NULL),
	(2, 2, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(2, 0, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{"sum": 500}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-01 09:11:56.58663+00', '2026-06-01 09:11:56.59694+00', NULL),
	(2, 1, 'tests.db.release_0_1_0.plugin.AddWalk', 'ouroboros', '{"count":35}', '{}', '9', 1, 10, NULL, 0, 0, NULL, '2026-06-01 09:11:56.59694+00', NULL, NULL),
	(3, 2, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(3, 0, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{"sum": 500}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-01 09:11:56.692553+00', '2026-06-01 09:11:56.698371+00', NULL),
	(3, 1, 'tests.db.release_0_1_0.plugin.AddInAnHour', 'schedulable', '{"number":7}', '{}', '"2026-06-01T10:11:56.698371+00:00"', 0, 0, NULL, 0, 0, NULL, '2026-06-01 09:11:56.698371+00', NULL, NULL),
	(4, 2, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(4, 0, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{"sum": 500}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-01 09:11:56.79346+00', '2026-06-01 09:11:56.806781+00', NULL),
	(4, 1, 'tests.db.release_0_1_0.plugin.AddOrFail', 'queueable', '{"number":9}', '{}', NULL, 0, 0, NULL, 1, 0, 'ValueError: told to fail', '2026-06-01 09:11:56.806781+00', NULL, '2026-06-01 09:11:56.816154+00');
INSERT INTO public.lookups VALUES
	(3, '500Qy00000O0EktIAF', 'record', '2026-06-01 09:11:57.516105+00', false);
INSERT INTO public.periodic_jobs VALUES
	('reseal', NULL, false, NULL, '2026-06-01 09:11:56.79346+00', '2026-06-01 09:11:56.79346+00', NULL),
	('recover_keys', NULL, false, NULL, '2026-06-01 09:11:56.79346+00', '2026-06-01 09:11:56.79346+00', NULL),
	('mirror retention', NULL, false, NULL, '2026-06-01 09:10:02.028682+00', '2026-06-01 09:10:02.028682+00', NULL),
	('proof', NULL, false, NULL, '2026-06-01 09:11:56.834177+00', '2026-06-01 09:11:56.834177+00', NULL),
	('users', NULL, false, NULL, '2026-06-01 09:11:56.933974+00', '2026-06-01 09:11:56.933974+00', NULL),
	('resend requests', NULL, false, NULL, '2026-06-01 09:11:56.963174+00', '2026-06-01 09:11:56.963174+00', NULL),
	('rules', NULL, false, NULL, '2026-06-01 09:11:13.746422+00', '2026-06-01 09:11:13.746422+00', NULL),
	('reconcile', NULL, false, NULL, '2026-06-01 09:11:56.99443+00', '2026-06-01 09:11:56.99443+00', NULL),
	('history', NULL, false, NULL, '2026-06-01 09:11:57.013178+00', '2026-06-01 09:11:57.013178+00', NULL),
	('totals', NULL, false, NULL, '2026-06-01 09:11:57.013178+00', '2026-06-01 09:11:57.013178+00', NULL),
	('retention', NULL, false, NULL, '2026-06-01 09:11:13.746422+00', '2026-06-01 09:11:13.746422+00', NULL),
	('log retention', NULL, false, NULL, '2026-06-01 09:11:13.746422+00', '2026-06-01 09:11:13.746422+00', NULL),
	('writeback', NULL, false, NULL, '2026-06-01 09:11:57.252185+00', '2026-06-01 09:11:57.252185+00', NULL),
	('lookup', NULL, false, NULL, '2026-06-01 09:11:57.262531+00', '2026-06-01 09:11:57.262531+00', NULL),
	('receipts', NULL, false, NULL, '2026-06-01 09:11:57.262531+00', '2026-06-01 09:11:57.262531+00', NULL),
	('fields', NULL, false, NULL, '2026-06-01 09:11:57.354725+00', '2026-06-01 09:11:57.354725+00', NULL),
	('mirror', NULL, false, NULL, '2026-06-01 09:11:57.358319+00', '2026-06-01 09:11:57.358319+00', NULL);
INSERT INTO public.report_days VALUES
	('2026-06-01', 'UTC', '2026-06-01 00:00:00+00', '2026-06-02 00:00:00+00', false, false, '0f526be48ead9882', 0, 0, '{"cancelled":{"005Qy000007EOeAIAW":1},"delivered":{"005Qy000007EOeAIAW":3,"005Qy00000GHEE1IAP":2,"005Qy00000Uufq7IAB":4,"005Qy00000sax24IAA":3,"005Qy00000yBZ4JIAW":2},"held":{"005Qy00000GHEE1IAP":1},"waiting":{"005Qy00000GHEE1IAP":1},"forced":{"005Qy00000Uufq7IAB":1},"voided":{"005Qy00000sax24IAA":1}}');
INSERT INTO public.sessions VALUES
	('96c50e9acffebbe131dbdf6418024aeda1713146a2ed507820382607c5b0e4e0', '64cbf1fa34e19939636234364dc295b3cae0f63635458afee7ca128545b9c116', '2026-06-01 21:11:56.895359+00', NULL);
INSERT INTO public.tokens VALUES
	('viewer', 'viewer', '64cbf1fa34e19939636234364dc295b3cae0f63635458afee7ca128545b9c116', '2026-06-01 09:11:56.895359+00', NULL),
	('night shift', 'operator', 'f211edfbe2e07da569b152aed70cd61e7e1471307762f855c366d48659d73c40', '2026-06-01 09:11:56.895359+00', NULL);
INSERT INTO public.users VALUES
	('005Qy000003mB6YIAU', 'Standard', 'Agent 12', 'agent.12@example.com'),
	('005Qy000007EOeAIAW', 'Standard', 'Agent 04', 'agent.04@example.com'),
	('005Qy00000Cp0gPIAR', 'Standard', 'Agent 09', 'agent.09@example.com'),
	('005Qy00000GHEE1IAP', 'Standard', 'Agent 01', 'agent.01@example.com'),
	('005Qy00000LrqGGIAZ', 'Standard', 'Agent 06', 'agent.06@example.com'),
	('005Qy00000RSSIVIA5', 'Standard', 'Agent 11', 'agent.11@example.com'),
	('005Qy00000Uufq7IAB', 'Standard', 'Agent 03', 'agent.03@example.com'),
	('005Qy00000aVHsMIAW', 'Standard', 'Agent 08', 'agent.08@example.com'),
	('005Qy00000g5tubIAA', 'Standard', 'Integration', 'integration@example.com'),
	('005Qy00000jY7SDIA0', 'Standard', 'Agent 05', 'agent.05@example.com'),
	('005Qy00000p8jUSIAY', 'Standard', 'Agent 10', 'agent.10@example.com'),
	('005Qy00000sax24IAA', 'Standard', 'Agent 02', 'agent.02@example.com'),
	('005Qy00000yBZ4JIAW', 'Standard', 'Agent 07', 'agent.07@example.com');
INSERT INTO public.workers VALUES
	('host:26994:90de', '["caserelay.backfill", "caserelay.callout", "caserelay.fields", "caserelay.history", "caserelay.log retention", "caserelay.lookup", "caserelay.mirror", "caserelay.mirror retention", "caserelay.on_case_closed", "caserelay.proof", "caserelay.receipts", "caserelay.reconcile", "caserelay.recover_keys", "caserelay.reseal", "caserelay.resend requests", "caserelay.retention", "caserelay.rules", "caserelay.totals", "caserelay.users", "caserelay.writeback", "tests.db.release_0_1_0.plugin.AddBatch", "tests.db.release_0_1_0.plugin.AddInAnHour", "tests.db.release_0_1_0.plugin.AddOrFail", "tests.db.release_0_1_0.plugin.AddWalk", "tests.db.release_0_1_0.plugin.Double"]', '{"max_running_jobs": 50, "workforce_rate_limit": null, "workforce_url": "http://127.0.0.1:38703/closed-cases", "workforce_encoding": "multipart", "workforce_fields": {"id": "Id", "agentid": "Agent.Id"}, "start_at": null, "case_filter": null, "repeat_window": null, "hold_above": null, "agent_user_types": ["Standard"], "agent_field": null, "ignored_agents": [], "ignored_statuses": ["Merged"], "closed_statuses": ["Closed"], "salesforce_prefix": "Caserelay_", "org_connected": true}', 15, 251, '2026-06-01 09:11:56.604205+00', '2026-06-01 09:11:56.604205+00');
SELECT pg_catalog.setval('public.audit_id_seq', 13, true);
SELECT pg_catalog.setval('public.callouts_id_seq', 19, true);
SELECT pg_catalog.setval('public.chains_id_seq', 4, true);
SELECT pg_catalog.setval('public.events_id_seq', 23, true);
SELECT pg_catalog.setval('public.jobs_id_seq', 370, true);
SELECT pg_catalog.setval('public.lookups_id_seq', 3, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (callout_id, number);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.batch_chunks
    ADD CONSTRAINT batch_chunks_pkey PRIMARY KEY (chain_id, number);
ALTER TABLE ONLY public.callouts
    ADD CONSTRAINT callouts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.chains
    ADD CONSTRAINT chains_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (minute, name);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.facts
    ADD CONSTRAINT facts_pkey PRIMARY KEY (case_id, number);
ALTER TABLE ONLY public.gate
    ADD CONSTRAINT gate_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_pkey PRIMARY KEY (chain_id, "position");
ALTER TABLE ONLY public.lookups
    ADD CONSTRAINT lookups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.periodic_jobs
    ADD CONSTRAINT periodic_jobs_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.report_days
    ADD CONSTRAINT report_days_pkey PRIMARY KEY (day);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX audit_batch ON public.audit USING btree (batch_last, batch_first) WHERE (batch_last IS NOT NULL);
CREATE INDEX audit_callout ON public.audit USING btree (callout_id) WHERE (callout_id IS NOT NULL);
CREATE INDEX callouts_agent ON public.callouts USING btree (agent_id, id);
CREATE INDEX callouts_case_number ON public.callouts USING btree (case_number) WHERE (case_number IS NOT NULL);
CREATE INDEX callouts_closed_at ON public.callouts USING btree (closed_at);
CREATE INDEX callouts_closure ON public.callouts USING btree (case_id, closed_at);
CREATE INDEX callouts_forced ON public.callouts USING btree (closed_at) WHERE (forced > 0);
CREATE INDEX callouts_key_unwritten ON public.callouts USING btree (writeback, id) WHERE (writeback = ANY (ARRAY['pending'::text, 'failed'::text]));
CREATE INDEX callouts_mirror_behind ON public.callouts USING btree (id) WHERE ((mirrored_state <> state) OR (mirrored_count <> (failures + forced)) OR ((mirrored_state IS NULL) AND ((state = ANY (ARRAY['held'::text, 'failed'::text])) OR (failures >= 3))));
CREATE INDEX callouts_reconciled ON public.callouts USING btree (created_at) WHERE (source = 'reconcile'::text);
CREATE INDEX callouts_reply_unread ON public.callouts USING btree (id) WHERE (unread_reply IS NOT NULL);
CREATE INDEX callouts_to_announce ON public.callouts USING btree (announcement, id) WHERE ((announcement IS NOT NULL) AND (state <> ALL (ARRAY['held'::text, 'cancelled'::text])));
CREATE INDEX callouts_undelivered ON public.callouts USING btree (state, source, closed_at) WHERE (state <> 'delivered'::text);
CREATE INDEX callouts_voided ON public.callouts USING btree (closed_at) WHERE (voided_at IS NOT NULL);
CREATE INDEX chains_state ON public.chains USING btree (state, finished_at);
CREATE INDEX events_case ON public.events USING btree (case_id);
CREATE INDEX events_case_number ON public.events USING btree (case_number) WHERE (verdict = ANY (ARRAY['ignored'::text, 'lookup'::text, 'unreadable'::text]));
CREATE INDEX facts_at ON public.facts USING btree (at);
CREATE INDEX facts_left_out ON public.facts USING btree (at) WHERE (kind = 'left_out'::text);
CREATE UNIQUE INDEX jobs_owner ON public.jobs USING btree (ref, name);
CREATE INDEX jobs_ready ON public.jobs USING btree (lane, tries, id) WHERE ((due_at IS NULL) AND (claim IS NULL));
CREATE INDEX jobs_running ON public.jobs USING btree (claim) WHERE (claim IS NOT NULL);
CREATE INDEX jobs_scheduled ON public.jobs USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE UNIQUE INDEX tokens_digest ON public.tokens USING btree (digest);
