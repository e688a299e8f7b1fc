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
    response text
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    callout_id bigint,
    detail text NOT NULL
);
CREATE SEQUENCE public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_id_seq OWNED BY public.audit.id;
CREATE TABLE public.callouts (
    id bigint NOT NULL,
    case_id text NOT NULL,
    closed_at timestamp with time zone NOT NULL,
    earliest timestamp with time zone,
    case_number text,
    agent_id text,
    agent_source text,
    source text NOT NULL,
    state text NOT NULL,
    reason text,
    closure_key text NOT NULL,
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
    mirrored_count integer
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
    routine text,
    every double precision,
    woken boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone
);
CREATE SEQUENCE public.chains_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.chains_id_seq OWNED BY public.chains.id;
CREATE TABLE public.events (
    id bigint NOT NULL,
    received_at timestamp with time zone NOT NULL,
    source text NOT NULL,
    case_id text,
    case_number text,
    status text,
    changed_at timestamp with time zone,
    closed_at timestamp with time zone,
    earliest timestamp with time zone,
    agent_id text,
    agent_source text,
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
CREATE TABLE public.gate (
    id integer NOT NULL,
    job_limit integer DEFAULT 50 NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    rate_limit double precision,
    next_send_at timestamp with time zone,
    send_window double precision,
    ramping boolean DEFAULT false NOT NULL,
    failure_streak integer DEFAULT 0 NOT NULL,
    opened_at timestamp with time zone,
    searching boolean DEFAULT false NOT NULL,
    searched integer DEFAULT 0 NOT NULL,
    resumed_at timestamp with time zone,
    first_started_at timestamp with time zone,
    start_at timestamp with time zone,
    pruned_before timestamp with time zone
);
CREATE TABLE public.jobs (
    id bigint NOT NULL,
    name text NOT NULL,
    ref bigint,
    arguments text,
    lane integer NOT NULL,
    tries integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone,
    claim bigint,
    leased_until timestamp with time zone,
    ahead boolean DEFAULT false NOT NULL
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
    finished_at timestamp with time zone
);
CREATE TABLE public.lookups (
    id bigint NOT NULL,
    case_id text NOT NULL,
    source text NOT NULL,
    user_id text,
    changed_at timestamp with time zone,
    closes boolean NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.lookups_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.lookups_id_seq OWNED BY public.lookups.id;
CREATE TABLE public.marks (
    name text NOT NULL,
    value json NOT NULL,
    set_at timestamp with time zone NOT NULL
);
CREATE TABLE public.scopes (
    chain_id bigint NOT NULL,
    number integer NOT NULL,
    content text NOT NULL
);
CREATE TABLE public.sessions (
    digest text NOT NULL,
    token_digest text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.tallies (
    minute timestamp with time zone NOT NULL,
    name text NOT NULL,
    value bigint NOT NULL
);
CREATE TABLE public.tokens (
    name text NOT NULL,
    role text NOT NULL,
    digest text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.workers (
    id text NOT NULL,
    job_names json NOT NULL,
    alive_until timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
ALTER TABLE ONLY public.callouts ALTER COLUMN id SET DEFAULT nextval('public.callouts_id_seq'::regclass);
ALTER TABLE ONLY public.chains ALTER COLUMN id SET DEFAULT nextval('public.chains_id_seq'::regclass);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN id SET DEFAULT nextval('public.jobs_id_seq'::regclass);
ALTER TABLE ONLY public.lookups ALTER COLUMN id SET DEFAULT nextval('public.lookups_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES
	('0001');
INSERT INTO public.attempts VALUES
	(3, 1, '2026-06-01 10:00:01.761766+00', 6, 'success', 200, NULL, '{"success": true, "secretKey": "***"}'),
	(4, 1, '2026-06-01 10:00:01.862065+00', 1, 'success', 200, NULL, '{"success": true, "secretKey": "***"}'),
	(6, 1, '2026-06-01 10:00:02.166203+00', 1, 'success', 200, NULL, '{"success": true, "secretKey": "***"}'),
	(7, 1, '2026-06-01 10:00:02.269593+00', 1, 'success', 200, NULL, '{"success": true, "secretKey": "***"}'),
	(8, 1, '2026-06-01 10:00:02.371286+00', 1, 'success', 200, NULL, '{"success": true, "secretKey": "***"}'),
	(9, 1, '2026-06-01 10:00:02.513963+00', 1, 'success', 200, NULL, '{"success": true, "secretKey": "***"}'),
	(10, 1, '2026-06-01 10:00:02.760991+00', 1, 'error', 500, 'HTTP 500: Could not process the Case', '{"success": false, "error": "Could not process the Case"}'),
	(10, 2, '2026-06-01 10:00:02.839246+00', 1, 'error', 500, 'HTTP 500: Could not process the Case', '{"success": false, "error": "Could not process the Case"}'),
	(11, 1, '2026-06-01 10:00:03.955341+00', 6, 'success', 200, NULL, '{"success": true, "secretKey": "***"}'),
	(12, 1, '2026-06-01 10:00:04.207408+00', 3, 'success', 200, NULL, '{"success": true, "secretKey": "***"}'),
	(13, 1, '2026-06-01 10:00:04.378836+00', 3, 'error', 500, 'HTTP 500: Could not process the Case', '{"success": false, "error": "Could not process the Case"}'),
	(14, 1, '2026-06-01 10:00:05.026293+00', 2, 'success', 200, NULL, '{"success": true, "secretKey": "***"}'),
	(15, 1, '2026-06-01 10:00:05.026293+00', 5, 'success', 200, NULL, '{"success": true, "secretKey": "***"}'),
	(16, 1, '2026-06-01 10:00:06.008357+00', 6, 'success', 200, NULL, '{"success": true, "secretKey": "***"}'),
	(17, 1, '2026-06-01 10:00:06.157518+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.audit VALUES
	(1, '2026-06-01 09:00:00.919798+00', 'operator', 'pause', NULL, ''),
	(2, '2026-06-01 10:00:01.325969+00', 'caserelay', 'cancel', NULL, '1 callouts closed before START_AT, 2026-06-01T09:30:00Z'),
	(3, '2026-06-01 10:00:01.647003+00', 'operator', 'cancel', 2, 'it was pending'),
	(4, '2026-06-01 10:00:01.702762+00', 'operator', 'resume', NULL, ''),
	(5, '2026-06-01 10:00:02.151587+00', 'operator', 'change_agent', 6, 'from none to 005Qy00000yBZ4JIAW'),
	(6, '2026-06-01 10:00:02.151587+00', 'operator', 'resend', 6, 'it was held'),
	(7, '2026-06-01 10:00:04.977586+00', 'cli', 'backfill', NULL, 'chain 12: 2026-05-22T09:00:00Z to 2026-05-23T09:00:00Z'),
	(8, '2026-06-01 10:00:05.337029+00', 'cli', 'token.create', NULL, 'viewer, viewer'),
	(9, '2026-06-01 10:00:05.337029+00', 'cli', 'token.create', NULL, 'night shift, operator'),
	(10, '2026-06-01 10:00:05.337029+00', 'cli', 'token.create', NULL, 'revoked, operator'),
	(11, '2026-06-01 10:00:05.337029+00', 'cli', 'token.revoke', NULL, 'revoked'),
	(12, '2026-06-01 10:00:06.864707+00', 'operator', 'force_resend', 3, 'it was delivered');
INSERT INTO public.callouts VALUES
	(1, '500Qy00000GHEE1IAP', '2026-06-01 09:00:00+00', NULL, '00001001', '005Qy00000sax24IAA', 'closed_by', 'record', 'cancelled', 'closed before START_AT, 2026-06-01T09:30:00Z', '3139a177bf4d96fd56d2377857671b8d', 0, 0, NULL, '2026-06-01 09:00:00.976622+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(2, '500Qy00000sax24IAA', '2026-06-01 10:00:01+00', NULL, '00001002', '005Qy00000Uufq7IAB', 'closed_by', 'record', 'cancelled', 'cancelled by operator', 'd7475f3124c530e9cbdf3193609aafdd', 0, 0, NULL, '2026-06-01 10:00:01.524177+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(17, '500Qy00000cdgMzIAI', '2026-06-01 10:00:06+00', NULL, '00001021', '005Qy00000sax24IAA', 'closed_by', 'record', 'pending', NULL, '197719d05dfc93c44e72f49a5f57e27c', 0, 0, NULL, '2026-06-01 10:00:06.151048+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(6, '500Qy00000LrqGGIAZ', '2026-06-01 09:55:02+00', NULL, '00001006', '005Qy00000yBZ4JIAW', 'operator', 'record', 'delivered', NULL, '5556b35708dba6cd9f13ebd855262e5e', 0, 0, '2026-06-01 10:00:02.151587+00', '2026-06-01 10:00:02.056046+00', '2026-06-01 10:00:02.171497+00', NULL, 'written', NULL, '2026-06-01 10:00:03.617593+00', NULL, NULL),
	(18, '500Qy00000ExPB2IAN', '2026-06-01 10:00:06+00', NULL, '00001022', '005Qy00000Uufq7IAB', 'closed_by', 'record', 'pending', NULL, 'd4011b87a534069d20cb8e603ae976d2', 0, 0, NULL, '2026-06-01 10:00:06.497953+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(8, '500Qy00000aVHsMIAW', '2026-06-01 09:40:02+00', '1970-01-01 00:00:00+00', '00001008', '005Qy00000GHEE1IAP', 'last_modified_by', 'record', 'delivered', NULL, '62f24080c37b48167b7dd534d3a67164', 0, 0, NULL, '2026-06-01 10:00:02.362931+00', '2026-06-01 10:00:02.376328+00', NULL, 'skipped', NULL, NULL, NULL, NULL),
	(19, '500Qy00000rH7z5IAC', '2026-06-01 10:00:06+00', NULL, '00001023', '005Qy000007EOeAIAW', 'closed_by', 'record', 'pending', NULL, 'a439bb62db0a94cc210106d31b9ffba9', 0, 0, NULL, '2026-06-01 10:00:06.634597+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(5, '500Qy00000jY7SDIA0', '2026-06-01 09:55:01+00', NULL, '00001005', NULL, NULL, 'record', 'held', 'the closer is unknown', 'e9b78d7b6b5b2075a91a8d680104d846', 0, 0, NULL, '2026-06-01 10:00:01.955005+00', NULL, NULL, NULL, NULL, NULL, 'held', 0),
	(10, '500Qy000003mB6YIAU', '2026-06-01 10:00:02+00', NULL, '00001012', '005Qy00000GHEE1IAP', 'closed_by', 'record', 'failed', 'HTTP 500: Could not process the Case', '68b4ebd446598a54a846e205e9807840', 0, 2, '2026-06-01 10:00:02.760991+00', '2026-06-01 10:00:02.754963+00', NULL, NULL, NULL, NULL, NULL, 'failed', 2),
	(4, '500Qy000007EOeAIAW', '2026-06-01 10:00:01+00', NULL, '00001004', '005Qy00000GHEE1IAP', 'change_user', 'change_event', 'delivered', NULL, '79fb256675cdcdec9a5a1a7e5db0a547', 0, 0, NULL, '2026-06-01 10:00:01.85518+00', '2026-06-01 10:00:01.867001+00', NULL, 'written', NULL, '2026-06-01 10:00:03.617593+00', NULL, NULL),
	(9, '500Qy00000aVHsMIAW', '2026-06-01 09:50:02+00', NULL, '00001008', '005Qy00000aVHsMIAW', 'last_modified_by', 'record', 'delivered', NULL, '24a425f8e6a5ed4aefca535576db5176', 0, 0, NULL, '2026-06-01 10:00:02.508144+00', '2026-06-01 10:00:02.518128+00', NULL, 'written', NULL, '2026-06-01 10:00:03.617593+00', NULL, NULL),
	(7, '500Qy00000yBZ4JIAW', '2026-06-01 10:00:02+00', NULL, '00001007', '005Qy000007EOeAIAW', 'last_modified_by', 'record', 'delivered', NULL, '1a5fbc9c3640c60cfbc46dd351707096', 0, 0, NULL, '2026-06-01 10:00:02.262929+00', '2026-06-01 10:00:02.274826+00', NULL, 'written', NULL, '2026-06-01 10:00:03.617593+00', NULL, NULL),
	(11, '500Qy00000g5tubIAA', '2026-06-01 10:00:03+00', NULL, '00001013', '005Qy00000sax24IAA', 'closed_by', 'webhook', 'delivered', NULL, '667dd2cf3353f397800150ce5851265c', 0, 0, NULL, '2026-06-01 10:00:03.945053+00', '2026-06-01 10:00:03.97384+00', NULL, 'written', NULL, '2026-06-01 10:00:04.124502+00', NULL, NULL),
	(12, '500Qy00000IPcieIAD', '2026-06-01 10:00:04+00', NULL, '00001014', '005Qy00000Uufq7IAB', 'closed_by', 'record', 'delivered', NULL, '2ae2f63a7e49a7c20ad4293b66815d8c', 0, 0, NULL, '2026-06-01 10:00:04.19904+00', '2026-06-01 10:00:04.218511+00', '"simkey-ea89eea15f3853775a55f7cfdbcf997e"', 'failed', 'FIELD_CUSTOM_VALIDATION_EXCEPTION: A closed Case cannot be edited', NULL, NULL, NULL),
	(13, '500Qy00000ujLWhIAM', '2026-06-01 10:00:04+00', NULL, '00001015', '005Qy000007EOeAIAW', 'closed_by', 'record', 'retrying', 'HTTP 500: Could not process the Case', '8bbcf647c4c30a16794c9c5f8a16ff40', 0, 1, '2026-06-01 10:00:04.378836+00', '2026-06-01 10:00:04.373738+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(14, '500Qy000009Mn8nIAC', '2026-05-22 11:00:00+00', NULL, '00001017', '005Qy00000sax24IAA', 'closed_by', 'backfill', 'delivered', NULL, '9a58bbd7181d8091d4756488156325df', 0, 0, NULL, '2026-06-01 10:00:05.015001+00', '2026-06-01 10:00:05.057508+00', NULL, 'written', NULL, '2026-06-01 10:00:05.180904+00', NULL, NULL),
	(15, '500Qy00000O0EktIAF', '2026-05-22 13:00:00+00', NULL, '00001019', '005Qy000007EOeAIAW', 'closed_by', 'backfill', 'delivered', NULL, '56d907988504cded69e02f27afe0a0ac', 0, 0, NULL, '2026-06-01 10:00:05.015001+00', '2026-06-01 10:00:05.057508+00', NULL, 'written', NULL, '2026-06-01 10:00:05.180904+00', NULL, NULL),
	(16, '500Qy000000JxYwIAK', '2026-06-01 10:00:05+00', NULL, '00001020', '005Qy00000GHEE1IAP', 'closed_by', 'record', 'delivered', NULL, 'e48f720c2ea88010c0edd772dbe502c2', 0, 0, NULL, '2026-06-01 10:00:06.001228+00', '2026-06-01 10:00:06.025088+00', '"simkey-30a758a83894c1a8086395e2dfbde723"', 'pending', NULL, NULL, NULL, NULL),
	(3, '500Qy00000Uufq7IAB', '2026-06-01 10:00:01+00', NULL, '00001003', '005Qy000007EOeAIAW', 'closed_by', 'record', 'pending', NULL, 'b2a89687b6221cac5484132807fa14f3', 1, 0, '2026-06-01 10:00:06.864707+00', '2026-06-01 10:00:01.754905+00', NULL, NULL, 'written', NULL, '2026-06-01 10:00:03.617593+00', NULL, NULL);
INSERT INTO public.chains VALUES
	(11, 'failed', 4, 1, '{"sum": 1000}', NULL, NULL, false, '2026-06-01 10:00:04.872476+00', '2026-06-01 10:00:04.915155+00'),
	(1, 'running', 0, 0, '{}', 'retention', 3600, false, '2026-06-01 09:00:00.741758+00', '2026-06-01 10:00:03.769264+00'),
	(2, 'running', 0, 0, '{"exhausted": true}', 'writeback', 0.1, false, '2026-06-01 10:00:03.213293+00', '2026-06-01 10:00:05.918951+00'),
	(6, 'running', 0, 0, '{"since": "2026-06-01T09:45:03Z", "until": "2026-06-01T10:00:04Z"}', 'history', 2, false, '2026-06-01 10:00:03.213293+00', '2026-06-01 10:00:04.960068+00'),
	(8, 'running', 4, 1, '{"sum": 1190}', NULL, NULL, false, '2026-06-01 10:00:04.474806+00', NULL),
	(5, 'running', 0, 1, '{"floor": "2026-06-01T09:30:00Z", "since": "2026-06-01T09:45:04Z", "began": "2026-06-01T10:00:05.968181+00:00"}', 'reconcile', 1, false, '2026-06-01 10:00:03.213293+00', '2026-06-01 10:00:04.922582+00'),
	(12, 'running', 0, 0, '{}', NULL, NULL, false, '2026-06-01 10:00:04.977586+00', NULL),
	(9, 'running', 4, 1, '{"sum": 1045}', NULL, NULL, false, '2026-06-01 10:00:04.661224+00', NULL),
	(7, 'running', 0, 0, '{}', 'resend ticked', 1, false, '2026-06-01 10:00:03.213293+00', '2026-06-01 10:00:04.747028+00'),
	(4, 'running', 0, 0, '{"exhausted": true}', 'mirror', 0.1, false, '2026-06-01 10:00:03.213293+00', '2026-06-01 10:00:06.125122+00'),
	(10, 'running', 4, 1, '{"sum": 1000}', NULL, NULL, false, '2026-06-01 10:00:04.765528+00', NULL),
	(3, 'running', 0, 0, '{}', 'lookup', 0.1, false, '2026-06-01 10:00:03.213293+00', '2026-06-01 10:00:06.225775+00');
INSERT INTO public.events VALUES
	(1, '2026-06-01 09:00:00.976622+00', 'record', '500Qy00000GHEE1IAP', '00001001', 'Closed', '2026-06-01 09:00:00+00', '2026-06-01 09:00:00+00', NULL, '005Qy00000sax24IAA', 'closed_by', 'closure', 'new_closure'),
	(2, '2026-06-01 10:00:01.524177+00', 'record', '500Qy00000sax24IAA', '00001002', 'Closed', '2026-06-01 10:00:01+00', '2026-06-01 10:00:01+00', NULL, '005Qy00000Uufq7IAB', 'closed_by', 'closure', 'new_closure'),
	(3, '2026-06-01 10:00:01.754905+00', 'record', '500Qy00000Uufq7IAB', '00001003', 'Closed', '2026-06-01 10:00:01+00', '2026-06-01 10:00:01+00', NULL, '005Qy000007EOeAIAW', 'closed_by', 'closure', 'new_closure'),
	(4, '2026-06-01 10:00:01.85518+00', 'change_event', '500Qy000007EOeAIAW', NULL, 'Closed', '2026-06-01 10:00:01+00', '2026-06-01 10:00:01+00', NULL, '005Qy00000GHEE1IAP', 'change_user', 'closure', 'new_closure'),
	(5, '2026-06-01 10:00:01.955005+00', 'record', '500Qy00000jY7SDIA0', '00001005', 'Closed', '2026-06-01 10:00:01+00', '2026-06-01 09:55:01+00', NULL, NULL, NULL, 'held', 'no_agent'),
	(6, '2026-06-01 10:00:02.056046+00', 'record', '500Qy00000LrqGGIAZ', '00001006', 'Closed', '2026-06-01 10:00:02+00', '2026-06-01 09:55:02+00', NULL, NULL, NULL, 'held', 'no_agent'),
	(7, '2026-06-01 10:00:02.262929+00', 'record', '500Qy00000yBZ4JIAW', '00001007', 'Closed', NULL, '2026-06-01 10:00:02+00', '1970-01-01 00:00:00+00', '005Qy000007EOeAIAW', 'last_modified_by', 'closure', 'new_closure'),
	(8, '2026-06-01 10:00:02.362931+00', 'record', '500Qy00000aVHsMIAW', '00001008', 'Closed', '2026-06-01 09:40:02+00', '2026-06-01 09:40:02+00', '1970-01-01 00:00:00+00', '005Qy00000GHEE1IAP', 'last_modified_by', 'closure', 'new_closure'),
	(9, '2026-06-01 10:00:02.458528+00', 'record', '500Qy00000aVHsMIAW', '00001008', 'Working', '2026-06-01 09:45:02+00', NULL, NULL, NULL, NULL, 'ignored', 'open'),
	(10, '2026-06-01 10:00:02.508144+00', 'record', '500Qy00000aVHsMIAW', '00001008', 'Closed', '2026-06-01 09:50:02+00', '2026-06-01 09:50:02+00', '1970-01-01 00:00:00+00', '005Qy00000aVHsMIAW', 'last_modified_by', 'closure', 'new_closure'),
	(11, '2026-06-01 10:00:02.606553+00', 'record', '500Qy00000Cp0gPIAR', '00001009', 'Merged', '2026-06-01 10:00:02+00', '2026-06-01 10:00:02+00', NULL, '005Qy00000sax24IAA', 'closed_by', 'ignored', 'ignored_status'),
	(12, '2026-06-01 10:00:02.659424+00', 'record', '500Qy00000p8jUSIAY', '00001010', 'Closed', '2026-05-30 09:00:00+00', '2026-05-30 09:00:00+00', NULL, '005Qy00000Uufq7IAB', 'closed_by', 'ignored', 'too_old'),
	(13, '2026-06-01 10:00:02.70672+00', 'record', '500Qy00000RSSIVIA5', '00001011', 'Merged', '2026-06-01 10:00:02+00', '2026-06-01 10:00:02+00', NULL, '005Qy00000GHEE1IAP', 'closed_by', 'ignored', 'merged'),
	(14, '2026-06-01 10:00:02.754963+00', 'record', '500Qy000003mB6YIAU', '00001012', 'Closed', '2026-06-01 10:00:02+00', '2026-06-01 10:00:02+00', NULL, '005Qy00000GHEE1IAP', 'closed_by', 'closure', 'new_closure'),
	(15, '2026-06-01 10:00:03.945053+00', 'webhook', '500Qy00000g5tubIAA', '00001013', 'Closed', '2026-06-01 10:00:03+00', '2026-06-01 10:00:03+00', NULL, '005Qy00000sax24IAA', 'closed_by', 'closure', 'new_closure'),
	(16, '2026-06-01 10:00:04.19904+00', 'record', '500Qy00000IPcieIAD', '00001014', 'Closed', '2026-06-01 10:00:04+00', '2026-06-01 10:00:04+00', NULL, '005Qy00000Uufq7IAB', 'closed_by', 'closure', 'new_closure'),
	(17, '2026-06-01 10:00:04.373738+00', 'record', '500Qy00000ujLWhIAM', '00001015', 'Closed', '2026-06-01 10:00:04+00', '2026-06-01 10:00:04+00', NULL, '005Qy000007EOeAIAW', 'closed_by', 'closure', 'new_closure'),
	(18, '2026-06-01 10:00:05.015001+00', 'backfill', '500Qy000009Mn8nIAC', '00001017', 'Closed', '2026-05-22 11:00:00+00', '2026-05-22 11:00:00+00', NULL, '005Qy00000sax24IAA', 'closed_by', 'closure', 'new_closure'),
	(19, '2026-06-01 10:00:05.015001+00', 'backfill', '500Qy00000O0EktIAF', '00001019', 'Closed', '2026-05-22 13:00:00+00', '2026-05-22 13:00:00+00', NULL, '005Qy000007EOeAIAW', 'closed_by', 'closure', 'new_closure'),
	(20, '2026-06-01 10:00:06.001228+00', 'record', '500Qy000000JxYwIAK', '00001020', 'Closed', '2026-06-01 10:00:05+00', '2026-06-01 10:00:05+00', NULL, '005Qy00000GHEE1IAP', 'closed_by', 'closure', 'new_closure'),
	(21, '2026-06-01 10:00:06.151048+00', 'record', '500Qy00000cdgMzIAI', '00001021', 'Closed', '2026-06-01 10:00:06+00', '2026-06-01 10:00:06+00', NULL, '005Qy00000sax24IAA', 'closed_by', 'closure', 'new_closure'),
	(22, '2026-06-01 10:00:06.497953+00', 'record', '500Qy00000ExPB2IAN', '00001022', 'Closed', '2026-06-01 10:00:06+00', '2026-06-01 10:00:06+00', NULL, '005Qy00000Uufq7IAB', 'closed_by', 'closure', 'new_closure'),
	(23, '2026-06-01 10:00:06.634597+00', 'record', '500Qy00000rH7z5IAC', '00001023', 'Closed', '2026-06-01 10:00:06+00', '2026-06-01 10:00:06+00', NULL, '005Qy000007EOeAIAW', 'closed_by', 'closure', 'new_closure'),
	(24, '2026-06-01 10:00:06.749881+00', 'record', '500Qy00000Taqn8IAB', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'lookup', 'IsClosed and Status are missing');
INSERT INTO public.gate VALUES
	(1, 50, false, NULL, NULL, NULL, false, 0, NULL, true, 0, '2026-06-01 10:00:01.702762+00', '2026-06-01 09:00:00.66863+00', '2026-06-01 09:30:00+00', NULL);
INSERT INTO public.jobs VALUES
	(32, 'caserelay.prune.callouts', 1, NULL, 0, 0, '2026-06-01 11:00:03.769264+00', NULL, NULL, false),
	(60, 'caserelay.callout', 13, NULL, 1, 1, '2026-06-01 10:11:15.845827+00', NULL, NULL, false),
	(76, 'tests.db.release_0_1_0.plugin.AddWalk', 9, NULL, 4, 0, '2026-06-01 10:00:34.698948+00', NULL, NULL, false),
	(81, 'tests.db.release_0_1_0.plugin.AddInAnHour', 10, NULL, 4, 0, '2026-06-01 11:00:04.782024+00', NULL, NULL, false),
	(100, 'caserelay.backfill', 12, NULL, 0, 0, '2026-06-01 10:00:35.049459+00', NULL, NULL, false),
	(125, 'caserelay.mirror', 4, NULL, 0, 0, NULL, NULL, NULL, false),
	(128, 'caserelay.look_up', 3, NULL, 0, 0, NULL, NULL, NULL, false),
	(78, 'caserelay.resend_ticked', 7, NULL, 0, 0, NULL, 401786297437978054, '2026-06-01 10:00:21.470017+00', false),
	(68, 'tests.db.release_0_1_0.plugin.AddBatch', 8, NULL, 4, 0, NULL, 762370504033829728, '2026-06-01 10:00:21.470017+00', false),
	(121, 'caserelay.reconcile.cases', 5, NULL, 0, 0, NULL, 1228392379958434958, '2026-06-01 10:00:21.470017+00', false),
	(126, 'caserelay.callout', 17, NULL, 1, 0, NULL, 1943154740984043060, '2026-06-01 10:00:21.470017+00', false),
	(118, 'caserelay.write_keys', 2, NULL, 0, 0, NULL, 3514602587735626163, '2026-06-01 10:00:21.470017+00', false),
	(129, 'caserelay.callout', 18, NULL, 1, 0, NULL, NULL, NULL, false),
	(130, 'caserelay.on_case_closed', NULL, '[{"case_id":"500Qy00000ExPB2IAN","closed_at":"2026-06-01T10:00:06Z","agent_id":"005Qy00000Uufq7IAB","agent_source":"closed_by","case_number":"00001022","earliest":null}]', 3, 0, NULL, NULL, NULL, false),
	(131, 'caserelay.callout', 19, NULL, 1, 0, NULL, NULL, NULL, false),
	(132, 'caserelay.on_case_closed', NULL, '[{"case_id":"500Qy00000rH7z5IAC","closed_at":"2026-06-01T10:00:06Z","agent_id":"005Qy000007EOeAIAW","agent_source":"closed_by","case_number":"00001023","earliest":null}]', 3, 0, NULL, NULL, NULL, false),
	(133, 'caserelay.callout', 3, NULL, 1, 0, NULL, NULL, NULL, false),
	(93, 'caserelay.history.begin', 6, NULL, 0, 0, NULL, NULL, NULL, false);
INSERT INTO public.links VALUES
	(5, 0, 'caserelay.reconcile.begin', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-01 10:00:05.962569+00', '2026-06-01 10:00:05.979875+00'),
	(8, 2, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL),
	(10, 1, 'tests.db.release_0_1_0.plugin.AddInAnHour', 'schedulable', '{"number":7}', '{}', '"2026-06-01T11:00:04.782024+00:00"', 0, 0, NULL, 0, 0, NULL, '2026-06-01 10:00:04.782024+00', NULL),
	(5, 1, 'caserelay.reconcile.cases', 'ouroboros', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-01 10:00:05.979875+00', NULL),
	(2, 0, 'caserelay.write_keys', 'ouroboros', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-01 10:00:06.069499+00', NULL),
	(8, 0, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{"sum": 500}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-01 10:00:04.478454+00', '2026-06-01 10:00:04.500421+00'),
	(4, 0, 'caserelay.mirror', 'ouroboros', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL),
	(8, 1, 'tests.db.release_0_1_0.plugin.AddBatch', 'batch', '{"count":50}', '{}', NULL, 2, 20, 50, 0, 0, NULL, '2026-06-01 10:00:04.500421+00', NULL),
	(3, 0, 'caserelay.look_up', 'ouroboros', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL),
	(11, 2, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL),
	(12, 0, 'caserelay.backfill', 'ouroboros', '{"since":"2026-05-22T09:00:00Z","until":"2026-05-23T09:00:00Z"}', '{}', '"500Qy00000O0EktIAF"', 1, 2, 4, 0, 0, NULL, '2026-06-01 10:00:04.989869+00', NULL),
	(9, 2, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL),
	(11, 0, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{"sum": 500}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-01 10:00:04.8755+00', '2026-06-01 10:00:04.894676+00'),
	(9, 0, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{"sum": 500}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-01 10:00:04.668783+00', '2026-06-01 10:00:04.679751+00'),
	(7, 0, 'caserelay.resend_ticked', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-01 10:00:05.758673+00', NULL),
	(11, 1, 'tests.db.release_0_1_0.plugin.AddOrFail', 'queueable', '{"number":9}', '{}', NULL, 0, 0, NULL, 1, 0, 'ValueError: told to fail', '2026-06-01 10:00:04.894676+00', NULL),
	(9, 1, 'tests.db.release_0_1_0.plugin.AddWalk', 'ouroboros', '{"count":35}', '{}', '9', 1, 10, NULL, 0, 0, NULL, '2026-06-01 10:00:04.679751+00', NULL),
	(1, 0, 'caserelay.prune.callouts', 'ouroboros', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL),
	(1, 1, 'caserelay.prune.logs', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL),
	(10, 2, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL),
	(10, 0, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{"sum": 500}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-01 10:00:04.771998+00', '2026-06-01 10:00:04.782024+00'),
	(5, 2, 'caserelay.reconcile.end', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL),
	(6, 0, 'caserelay.history.begin', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL),
	(6, 1, 'caserelay.history.read', 'ouroboros', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL);
INSERT INTO public.lookups VALUES
	(1, '500Qy00000Taqn8IAB', 'record', NULL, NULL, false, '2026-06-01 10:00:06.749881+00');
INSERT INTO public.marks VALUES
	('obeyed', '[]', '2026-06-01 10:00:04.739668+00'),
	('reconciled', '"2026-06-01T10:00:04Z"', '2026-06-01 10:00:04.91002+00'),
	('allowance', '[17, 5000000]', '2026-06-01 10:00:05.179265+00'),
	('statuses', '{"new": false, "working": false, "escalated": false, "closed": true, "resolved": true, "closed - no response": true, "merged": true, "closed_no_response": true}', '2026-06-01 10:00:05.968181+00');
INSERT INTO public.scopes VALUES
	(8, 2, '[20, 21, 22, 23, 24, 25, 26, 27, 28, 29]'),
	(8, 3, '[30, 31, 32, 33, 34, 35, 36, 37, 38, 39]'),
	(8, 4, '[40, 41, 42, 43, 44, 45, 46, 47, 48, 49]');
INSERT INTO public.sessions VALUES
	('1f24ab3d60e6902d37b1ac440c6559b187d984058c0596a391a79a52e1735a4d', '6f16359ce1fcca68836dbc4e1e6361f311b268eb3a24b71d936fc4cc8fde1221', '2026-06-01 22:00:05.337029+00');
INSERT INTO public.tallies VALUES
	('2026-06-01 10:00:00+00', 'error', 3),
	('2026-06-01 10:00:00+00', 'success', 11),
	('2026-06-01 10:00:00+00', 'duration_ms', 38),
	('2026-06-01 10:00:00+00', 'within_50', 14),
	('2026-06-01 10:00:00+00', 'delivered', 11),
	('2026-06-01 10:00:00+00', 'undelivered', 1);
INSERT INTO public.tokens VALUES
	('viewer', 'viewer', '6f16359ce1fcca68836dbc4e1e6361f311b268eb3a24b71d936fc4cc8fde1221', '2026-06-01 10:00:05.337029+00'),
	('night shift', 'operator', '23b1f832ffdd41eff24957c88ee7ffc61df296f4a5b4f99e1471a9f4ff5dabcf', '2026-06-01 10:00:05.337029+00');
INSERT INTO public.workers VALUES
	('host:16022:da37', '["app.salesforce.reconcile.ByTime", "caserelay.backfill", "caserelay.callout", "caserelay.history.begin", "caserelay.history.read", "caserelay.look_up", "caserelay.mirror", "caserelay.on_case_closed", "caserelay.prune.callouts", "caserelay.prune.logs", "caserelay.reconcile.begin", "caserelay.reconcile.cases", "caserelay.reconcile.end", "caserelay.resend_ticked", "caserelay.write_keys", "tests.db.release_0_1_0.plugin.AddBatch", "tests.db.release_0_1_0.plugin.AddInAnHour", "tests.db.release_0_1_0.plugin.AddOrFail", "tests.db.release_0_1_0.plugin.AddWalk", "tests.db.release_0_1_0.plugin.Double"]', '2026-06-01 10:00:21.470017+00');
SELECT pg_catalog.setval('public.audit_id_seq', 12, true);
SELECT pg_catalog.setval('public.callouts_id_seq', 19, true);
SELECT pg_catalog.setval('public.chains_id_seq', 12, true);
SELECT pg_catalog.setval('public.events_id_seq', 24, true);
SELECT pg_catalog.setval('public.jobs_id_seq', 133, true);
SELECT pg_catalog.setval('public.lookups_id_seq', 1, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (callout_id, number);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.callouts
    ADD CONSTRAINT callouts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.chains
    ADD CONSTRAINT chains_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.gate
    ADD CONSTRAINT gate_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_pkey PRIMARY KEY (chain_id, "position");
ALTER TABLE ONLY public.lookups
    ADD CONSTRAINT lookups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.scopes
    ADD CONSTRAINT scopes_pkey PRIMARY KEY (chain_id, number);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (minute, name);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX audit_callout ON public.audit USING btree (callout_id) WHERE (callout_id IS NOT NULL);
CREATE INDEX callouts_agent ON public.callouts USING btree (agent_id, id);
CREATE INDEX callouts_case_number ON public.callouts USING btree (case_number) WHERE (case_number IS NOT NULL);
CREATE INDEX callouts_closed_at ON public.callouts USING btree (closed_at);
CREATE UNIQUE INDEX callouts_closure ON public.callouts USING btree (case_id, closed_at);
CREATE INDEX callouts_key_unwritten ON public.callouts USING btree (writeback, id) WHERE (writeback = ANY (ARRAY['pending'::text, 'failed'::text]));
CREATE INDEX callouts_mirror_behind ON public.callouts USING btree (id) WHERE ((mirrored_state <> state) OR (mirrored_count <> (failures + forced)) OR ((mirrored_state IS NULL) AND ((state = ANY (ARRAY['held'::text, 'failed'::text])) OR (failures >= 3))));
CREATE INDEX callouts_reconciled ON public.callouts USING btree (created_at) WHERE (source = 'reconcile'::text);
CREATE INDEX callouts_undelivered ON public.callouts USING btree (state, source, closed_at) WHERE (state <> 'delivered'::text);
CREATE UNIQUE INDEX chains_routine ON public.chains USING btree (routine);
CREATE INDEX chains_state ON public.chains USING btree (state, finished_at);
CREATE INDEX events_case ON public.events USING btree (case_id);
CREATE INDEX events_case_number ON public.events USING btree (case_number) WHERE (verdict = ANY (ARRAY['ignored'::text, 'lookup'::text, 'unreadable'::text]));
CREATE UNIQUE INDEX jobs_owner ON public.jobs USING btree (ref, name);
CREATE INDEX jobs_ready ON public.jobs USING btree (lane, tries, id) WHERE ((due_at IS NULL) AND (claim IS NULL));
CREATE INDEX jobs_running ON public.jobs USING btree (claim) WHERE (claim IS NOT NULL);
CREATE INDEX jobs_scheduled ON public.jobs USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE UNIQUE INDEX tokens_digest ON public.tokens USING btree (digest);
