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
    body_digest integer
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
    wake_at timestamp with time zone,
    woken boolean DEFAULT false NOT NULL,
    fields text,
    fields_for integer,
    unread_reply text,
    key_dismissed boolean DEFAULT false NOT NULL,
    delivered_before timestamp with time zone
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
CREATE TABLE public.day_totals (
    day text NOT NULL,
    agent_id text NOT NULL,
    name text NOT NULL,
    value integer NOT NULL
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
    pruned_before timestamp with time zone,
    shared_settings text DEFAULT '{}'::text NOT NULL,
    restored boolean DEFAULT false NOT NULL,
    next_probe_at timestamp with time zone,
    unknown_since timestamp with time zone,
    outage_score integer DEFAULT 0 NOT NULL,
    waking boolean DEFAULT false NOT NULL,
    delivered_at timestamp with time zone,
    failing_since timestamp with time zone,
    tried_at timestamp with time zone,
    refused_since timestamp with time zone,
    refused_at timestamp with time zone,
    delivery_error text,
    delivery_status integer,
    refusals integer DEFAULT 0 NOT NULL,
    refusal text
);
CREATE TABLE public.jobs (
    id bigint NOT NULL,
    name text NOT NULL,
    ref bigint,
    lane integer NOT NULL,
    tries integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone,
    claim bigint,
    leased_until timestamp with time zone,
    ahead boolean DEFAULT false NOT NULL,
    due_since timestamp with time zone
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
CREATE TABLE public.proven_days (
    day text NOT NULL,
    zone text NOT NULL,
    since timestamp with time zone NOT NULL,
    until timestamp with time zone NOT NULL,
    is_known boolean NOT NULL,
    is_pruned boolean NOT NULL,
    compared_at timestamp with time zone,
    counted_at timestamp with time zone,
    fingerprint text
);
CREATE TABLE public.pruned_totals (
    day text NOT NULL,
    agent_id text NOT NULL,
    name text NOT NULL,
    value integer NOT NULL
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
CREATE TABLE public.unrecorded_closures (
    case_id text NOT NULL,
    closed_at timestamp with time zone NOT NULL,
    case_number text,
    agent_id text,
    fate text NOT NULL,
    reason text,
    dismissed boolean DEFAULT false NOT NULL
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
    alive_until timestamp with time zone NOT NULL,
    alive_since timestamp with time zone
);
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
ALTER TABLE ONLY public.callouts ALTER COLUMN id SET DEFAULT nextval('public.callouts_id_seq'::regclass);
ALTER TABLE ONLY public.chains ALTER COLUMN id SET DEFAULT nextval('public.chains_id_seq'::regclass);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN id SET DEFAULT nextval('public.jobs_id_seq'::regclass);
ALTER TABLE ONLY public.lookups ALTER COLUMN id SET DEFAULT nextval('public.lookups_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES
	('0009');
INSERT INTO public.attempts VALUES
	(5, 1, '2026-06-01 09:00:15.813764+00', 11, 'rejected', 422, 'HTTP 422: Scripted failure', '{"success": false, "error": "Scripted failure"}', '005Qy00000sax24IAA', 'closed_by', 1, 0, 892242613),
	(8, 1, '2026-06-04 09:00:06.971703+00', 25, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000sax24IAA', 'closed_by', 1, 0, 972153624),
	(9, 1, '2026-06-04 09:00:09.468438+00', 7, 'unknown', 504, 'HTTP 504: Scripted failure', '{"success": false, "error": "Scripted failure"}', '005Qy00000Uufq7IAB', 'closed_by', 1, 0, 837646295),
	(9, 2, '2026-06-04 09:00:09.591603+00', 3, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000Uufq7IAB', 'closed_by', 1, 0, 837646295),
	(10, 1, '2026-06-04 09:00:10.019809+00', 4, 'rejected', 422, 'HTTP 422: Scripted failure', '{"success": false, "error": "Scripted failure"}', '005Qy000007EOeAIAW', 'closed_by', 1, 0, 1774776871),
	(12, 1, '2026-06-04 11:00:07.688183+00', 17, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000GHEE1IAP', 'closed_by', 1, 0, 275361548),
	(21, 1, '2026-06-05 09:00:17.265166+00', 2, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy000007EOeAIAW', 'closed_by', 1, 0, 624436012),
	(22, 1, '2026-06-05 09:00:18.473566+00', 4, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000GHEE1IAP', 'closed_by', 2, 0, 770528453),
	(23, 1, '2026-06-05 09:00:19.372737+00', 13, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000sax24IAA', 'closed_by', 1, 0, 1879000976),
	(24, 1, '2026-06-05 09:00:20.154608+00', 10, 'success', 200, NULL, '{"success": true, "token": "***"}', '005Qy00000Uufq7IAB', 'closed_by', 1, 0, 993088397),
	(25, 1, '2026-06-05 09:00:23.623525+00', 28, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy000007EOeAIAW', 'closed_by', 1, 0, 2083002074),
	(26, 1, '2026-06-05 09:00:23.623525+00', 21, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy00000GHEE1IAP', 'closed_by', 1, 0, 1682921706),
	(27, 1, '2026-06-05 09:00:28.564089+00', 11, 'success', 200, NULL, '{"success": true, "secretKey": "***"}', '005Qy000007EOeAIAW', 'closed_by', 1, 0, 280148208),
	(28, 1, '2026-06-05 09:00:33.327909+00', 38, 'error', 500, 'HTTP 500: Could not process the Case', '{"success": false, "error": "Could not process the Case"}', '005Qy00000GHEE1IAP', 'closed_by', 1, 0, 107569853),
	(28, 2, '2026-06-05 09:00:34.10187+00', 10, 'error', 500, 'HTTP 500: Could not process the Case', '{"success": false, "error": "Could not process the Case"}', '005Qy00000GHEE1IAP', 'closed_by', 1, 0, 107569853),
	(29, 1, '2026-06-05 09:00:39.453936+00', 12, 'unknown', 504, 'HTTP 504: Scripted failure', '{"success": false, "error": "Scripted failure"}', '005Qy00000sax24IAA', 'closed_by', 1, 0, 1895659354),
	(29, 2, '2026-06-05 09:00:39.897155+00', 14, 'unknown', 504, 'HTTP 504: Scripted failure', '{"success": false, "error": "Scripted failure"}', '005Qy00000sax24IAA', 'closed_by', 1, 0, 1895659354),
	(30, 1, '2026-06-05 09:00:43.575358+00', 18, 'error', 503, 'HTTP 503: Scripted failure', '{"success": false, "error": "Scripted failure"}', '005Qy00000Uufq7IAB', 'closed_by', 1, 0, 1779424165),
	(31, 1, '2026-06-05 09:00:44.857536+00', NULL, NULL, NULL, NULL, NULL, '005Qy000007EOeAIAW', 'closed_by', 1, 0, 1436670490);
INSERT INTO public.audit VALUES
	(1, '2026-06-01 09:00:02.887828+00', 'caserelay', 'setting', NULL, 'MAX_RUNNING_JOBS: from 50 to 20', NULL, NULL, NULL),
	(2, '2026-06-01 09:00:02.887828+00', 'caserelay', 'setting', NULL, 'WORKFORCE_RATE_LIMIT: from none to 500.0', NULL, NULL, NULL),
	(3, '2026-06-01 09:00:02.887828+00', 'caserelay', 'setting', NULL, 'WORKFORCE_FIELDS: from {"id": "Id", "agentid": "Agent.Id"} to {"id": "Id", "agentid": "Agent.Id", "mail": "Agent.Email", "priority": "Priority"}', NULL, NULL, NULL),
	(4, '2026-06-01 09:00:02.887828+00', 'caserelay', 'setting', NULL, 'CASE_FILTER: from none to Priority != ''Low''', NULL, NULL, NULL),
	(5, '2026-06-01 09:00:02.887828+00', 'caserelay', 'setting', NULL, 'IGNORED_AGENTS: from none to 005Qy000003mB6YIAU', NULL, NULL, NULL),
	(6, '2026-06-01 09:00:03.161728+00', 'operator', 'pause', NULL, '', NULL, NULL, NULL),
	(7, '2026-06-01 09:00:05.529616+00', 'caserelay', 'cancel', NULL, '1 callout closed before START_AT, 2026-06-01T08:30:00Z', '[1]', 1, 1),
	(8, '2026-06-01 09:00:05.586766+00', 'caserelay', 'setting', NULL, 'START_AT: from none to 2026-06-01T08:30:00Z', NULL, NULL, NULL),
	(9, '2026-06-01 09:00:06.349732+00', 'operator', 'resume', NULL, '', NULL, NULL, NULL),
	(10, '2026-06-01 09:00:17.033416+00', 'operator', 'pause', NULL, '', NULL, NULL, NULL),
	(11, '2026-06-01 09:00:19.350817+00', 'operator', 'cancel', 6, 'it was pending', NULL, NULL, NULL),
	(12, '2026-06-01 11:00:09.555109+00', 'operator', 'resume', NULL, '', NULL, NULL, NULL),
	(13, '2026-06-04 09:00:06.100929+00', 'cli', 'dismiss_missing', NULL, '1 closures', NULL, NULL, NULL),
	(14, '2026-06-04 09:00:10.445992+00', 'operator', 'pause', NULL, '', NULL, NULL, NULL),
	(15, '2026-06-04 09:00:11.076702+00', 'operator', 'cancel', 11, 'it was pending', NULL, NULL, NULL),
	(16, '2026-06-04 11:00:06.64453+00', 'operator', 'resume', NULL, '', NULL, NULL, NULL),
	(17, '2026-06-05 09:00:15.714639+00', 'operator', 'pause', NULL, '', NULL, NULL, NULL),
	(18, '2026-06-05 09:00:16.451556+00', 'operator', 'resume', NULL, '', NULL, NULL, NULL),
	(19, '2026-06-05 09:00:22.116132+00', 'cli', 'backfill', NULL, 'chain 5: 2026-05-22T09:00:00Z to 2026-05-23T09:00:00Z', NULL, NULL, NULL),
	(20, '2026-06-05 09:00:29.584853+00', 'cli', 'token.create', NULL, 'viewer, viewer', NULL, NULL, NULL),
	(21, '2026-06-05 09:00:29.584853+00', 'cli', 'token.create', NULL, 'night shift, operator', NULL, NULL, NULL),
	(22, '2026-06-05 09:00:29.584853+00', 'cli', 'token.create', NULL, 'revoked, operator', NULL, NULL, NULL),
	(23, '2026-06-05 09:00:29.584853+00', 'cli', 'token.revoke', NULL, 'revoked', NULL, NULL, NULL),
	(24, '2026-06-05 09:00:47.940967+00', 'operator', 'pause', NULL, '', NULL, NULL, NULL),
	(25, '2026-06-05 09:00:48.877246+00', 'operator', 'resume', NULL, '', NULL, NULL, NULL),
	(26, '2026-06-05 09:00:49.105775+00', 'operator', 'force_resend', 21, 'it was delivered', NULL, NULL, NULL);
INSERT INTO public.batch_chunks VALUES
	(1, 2, '[20, 21, 22, 23, 24, 25, 26, 27, 28, 29]'),
	(1, 3, '[30, 31, 32, 33, 34, 35, 36, 37, 38, 39]'),
	(1, 4, '[40, 41, 42, 43, 44, 45, 46, 47, 48, 49]');
INSERT INTO public.callouts VALUES
	(1, '500Qy00000GHEE1IAP', '2026-06-01 08:00:00+00', '00001001', '005Qy00000sax24IAA', 'closed_by', 'record', 'cancelled', 'closed before START_AT, 2026-06-01T08:30:00Z', 'dd3895294143abc972710c07619e596a', 0, 0, NULL, '2026-06-01 09:00:04.731124+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, true, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(2, '500Qy00000sax24IAA', '2026-06-01 08:45:00+00', '00001002', '005Qy00000Uufq7IAB', 'closed_by', 'record', 'held', 'it is from before this database''s first start, and the Case already has a key; resend it if the API does not have it', '3eab0bc28f7812f9312aedc7c584773c', 0, 0, NULL, '2026-06-01 09:00:08.726135+00', NULL, NULL, NULL, NULL, NULL, 'held', 0, NULL, 1, false, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(30, '500Qy00000bJrK0IAK', '2026-06-05 09:00:40+00', '00001042', '005Qy00000Uufq7IAB', 'closed_by', 'record', 'retrying', 'HTTP 503: Scripted failure', 'cb96afb79390d78288da7c78c0999371', 0, 1, '2026-06-05 09:00:43.575358+00', '2026-06-05 09:00:43.011033+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, false, 0, 0, '2026-06-05 09:30:43.689867+00', false, '{"id": "500Qy00000bJrK0IAK", "agentid": "005Qy00000Uufq7IAB", "mail": "agent.03@example.com", "priority": "Medium"}', 338543861, NULL, false, NULL),
	(14, '500Qy00000Taqn8IAB', '2026-06-05 09:00:09+00', '00001024', '005Qy00000lgVwqIAE', 'closed_by', 'record', 'held', 'its agent''s Email is empty or hidden; fill it in on the user, then resend it', 'acb892659158cd756d1b3b1db320f86f', 0, 0, NULL, '2026-06-05 09:00:10.297077+00', NULL, NULL, NULL, NULL, NULL, 'held', 0, NULL, 1, false, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(5, '500Qy00000jY7SDIA0', '2026-06-01 09:00:14+00', '00001005', '005Qy00000sax24IAA', 'closed_by', 'record', 'failed', 'HTTP 422: Scripted failure', 'f4fa5fdf500c43450179f0f6e72deda7', 0, 1, '2026-06-01 09:00:15.813764+00', '2026-06-01 09:00:15.33176+00', NULL, NULL, NULL, NULL, NULL, 'failed', 1, NULL, 1, false, 0, 0, NULL, false, '{"id": "500Qy00000jY7SDIA0", "agentid": "005Qy00000sax24IAA", "mail": "agent.02@example.com", "priority": "Medium"}', 26883205, NULL, false, NULL),
	(9, '500Qy00000IPcieIAD', '2026-06-04 09:00:08+00', '00001014', '005Qy00000Uufq7IAB', 'closed_by', 'record', 'delivered', NULL, '3e6fb68d632777a8dea172cb03aebcf7', 0, 1, '2026-06-04 09:00:09.468438+00', '2026-06-04 09:00:09.10508+00', '2026-06-04 09:00:09.61929+00', NULL, 'written', NULL, '2026-06-04 09:00:09.777312+00', NULL, NULL, NULL, 1, false, 0, 1, NULL, false, '{"id": "500Qy00000IPcieIAD", "agentid": "005Qy00000Uufq7IAB", "mail": "agent.03@example.com", "priority": "Medium"}', 338543861, NULL, false, NULL),
	(8, '500Qy00000g5tubIAA', '2026-06-04 09:00:06+00', '00001013', '005Qy00000sax24IAA', 'closed_by', 'record', 'delivered', NULL, 'd1eadf61f0298aeca033ede214d0e319', 0, 0, NULL, '2026-06-04 09:00:06.549694+00', '2026-06-04 09:00:07.067717+00', NULL, 'written', NULL, '2026-06-04 09:00:07.468123+00', NULL, NULL, NULL, 1, false, 0, 0, NULL, false, '{"id": "500Qy00000g5tubIAA", "agentid": "005Qy00000sax24IAA", "mail": "agent.02@example.com", "priority": "Medium"}', 26883205, NULL, false, NULL),
	(12, '500Qy000000JxYwIAK', '2026-06-04 09:00:11+00', '00001020', '005Qy00000GHEE1IAP', 'closed_by', 'record', 'delivered', NULL, '0513d03793b055d13c3e5564a32725be', 0, 0, NULL, '2026-06-04 09:00:11.309994+00', '2026-06-04 11:00:07.960906+00', NULL, 'written', NULL, '2026-06-04 11:00:08.689955+00', NULL, NULL, NULL, 1, false, 0, 0, NULL, false, '{"id": "500Qy000000JxYwIAK", "agentid": "005Qy00000GHEE1IAP", "mail": "agent.01@example.com", "priority": "Medium"}', 455624614, NULL, false, NULL),
	(10, '500Qy00000ujLWhIAM', '2026-06-04 09:00:09+00', '00001015', '005Qy000007EOeAIAW', 'closed_by', 'record', 'failed', 'HTTP 422: Scripted failure', '359c1e979f1bb7dae3ee14c8d9e2ba31', 0, 1, '2026-06-04 09:00:10.019809+00', '2026-06-04 09:00:09.926619+00', NULL, NULL, NULL, NULL, NULL, 'failed', 1, NULL, 1, false, 0, 0, NULL, false, '{"id": "500Qy00000ujLWhIAM", "agentid": "005Qy000007EOeAIAW", "mail": "agent.04@example.com", "priority": "Medium"}', 816015817, NULL, false, NULL),
	(11, '500Qy00000O0EktIAF', '2026-06-04 09:00:10+00', '00001019', '005Qy000007EOeAIAW', 'closed_by', 'record', 'cancelled', 'cancelled by operator', '3384e0e3b122ec13a3ac4756d9b52e50', 0, 0, NULL, '2026-06-04 09:00:10.983839+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, true, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(13, '500Qy00000rH7z5IAC', '2026-06-05 08:55:08+00', '00001023', NULL, NULL, 'record', 'held', 'the closer is unknown, and CaseHistory does not name one', '3d356847c3445c5d948b29edda70b76b', 0, 0, NULL, '2026-06-05 09:00:09.283268+00', NULL, NULL, NULL, NULL, NULL, 'held', 0, 'due', 1, false, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(15, '500Qy000005uZbBIAU', '2026-06-05 09:00:11+00', '00001025', '005Qy00000ujLWhIAM', 'closed_by', 'record', 'held', 'the org does not show its agent; give the integration user View All Users, or set CASERELAY_AGENT_USER_TYPES=any, or resend it', 'f873717bb70345bb621d0a125c574963', 0, 0, NULL, '2026-06-05 09:00:12.392124+00', NULL, NULL, NULL, NULL, NULL, 'held', 0, 'due', 1, false, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(16, '500Qy00000iEIPEIA4', '2026-06-05 09:00:12+00', '00001026', '005Qy00000IPcieIAD', 'closed_by', 'record', 'cancelled', 'left out: not_an_agent', '7384c1e2752101f749c0813d734cb2d4', 0, 0, NULL, '2026-06-05 09:00:13.494717+00', NULL, NULL, NULL, NULL, NULL, 'cancelled', 0, 'due', 1, false, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(17, '500Qy00000KY1DHIA1', '2026-06-05 09:00:14+00', NULL, '005Qy00000GHEE1IAP', 'closed_by', 'record', 'held', 'the org does not show the Case, so CASE_FILTER cannot judge it; give the integration user View All on Case, or resend it', '805b993d16e1b596c5e590c833ce4aae', 0, 0, NULL, '2026-06-05 09:00:14.872905+00', NULL, NULL, NULL, NULL, NULL, 'held', 0, 'due', 1, false, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(18, '500Qy00000wrk1KIAQ', '2026-06-07 09:00:14+00', NULL, '005Qy00000GHEE1IAP', 'closed_by', 'record', 'held', 'its closure time is in the future; check this host''s clock, then resend or cancel it', 'b52add0675f00aa8bfe4e35bc3a15262', 0, 0, NULL, '2026-06-05 09:00:15.122373+00', NULL, NULL, NULL, NULL, NULL, 'held', 0, 'due', 1, false, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(19, '500Qy00000ZBSpNIAX', '2026-06-05 08:50:15+00', '00001029', '005Qy00000sax24IAA', 'closed_by', 'record', 'held', 'the Case has a receipt for a later closure that this database did not send, so this one was probably sent too; resend it if the API does not have it', 'e992a14e7f949deb7b7ef3458179da7a', 0, 0, NULL, '2026-06-05 09:00:15.389741+00', NULL, NULL, NULL, NULL, NULL, 'held', 0, 'due', 1, false, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(20, '500Qy00000BVBdQIAX', '2026-06-05 09:00:15+00', '00001030', '005Qy00000Uufq7IAB', 'closed_by', 'record', 'held', 'the org does not show the Case, so its fields cannot be read; give the integration user View All on Case, or resend it with them empty', '5c0eaa56ae9969a5850302631b889714', 0, 0, NULL, '2026-06-05 09:00:16.351983+00', NULL, NULL, NULL, NULL, NULL, 'held', 0, NULL, 1, false, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(22, '500Qy00000Q8dFWIAZ', '2026-06-05 09:00:17+00', '00001032', '005Qy00000GHEE1IAP', 'closed_by', 'change_event', 'delivered', NULL, '789176fc8696c65a0be823f1b786f744', 0, 0, NULL, '2026-06-05 09:00:18.003693+00', '2026-06-05 09:00:18.552486+00', NULL, 'written', NULL, '2026-06-05 09:00:18.776593+00', NULL, NULL, NULL, 2, false, 0, 0, NULL, false, '{"id": "500Qy00000Q8dFWIAZ", "agentid": "005Qy00000GHEE1IAP", "mail": "agent.01@example.com", "priority": "Medium"}', 455624614, NULL, false, NULL),
	(23, '500Qy000002SM3ZIAW', '2026-06-05 09:00:18+00', '00001033', '005Qy00000sax24IAA', 'closed_by', 'record', 'delivered', NULL, 'b3b860a89aadbb03842eaac803301cb9', 0, 0, NULL, '2026-06-05 09:00:19.146729+00', '2026-06-05 09:00:19.448805+00', 'cf7141798921:gAAAAABrNrUDBLK2Z68yQk9U5ryVgMbsOO0MDpeOHiy4YRzvx23_2maBDWWrPPbjACbVNrJQicdWEUeXAgbr8m9Q-H031yRVKLszkNlRSTzh7jykQEOv8uljVHG08-sLYyuvc6WSKsZ_', 'failed', 'FIELD_CUSTOM_VALIDATION_EXCEPTION: A closed Case cannot be edited', NULL, NULL, NULL, NULL, 1, false, 0, 0, NULL, false, '{"id": "500Qy000002SM3ZIAW", "agentid": "005Qy00000sax24IAA", "mail": "agent.02@example.com", "priority": "Medium"}', 26883205, NULL, false, NULL),
	(24, '500Qy00000em4rcIAA', '2026-06-05 09:00:19+00', '00001034', '005Qy00000Uufq7IAB', 'closed_by', 'record', 'delivered', NULL, 'f8574bee534852a423b2a5cd19a7eba6', 0, 0, NULL, '2026-06-05 09:00:19.897546+00', '2026-06-05 09:00:20.25325+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, false, 0, 0, NULL, false, '{"id": "500Qy00000em4rcIAA", "agentid": "005Qy00000Uufq7IAB", "mail": "agent.03@example.com", "priority": "Medium"}', 338543861, 'cf7141798921:gAAAAABrNrUEiG4f7ZmU3RNFYtrF42ZfhCeUzwazFrU0dycc9U563Yjx12ZVOD-JTREZEns9IFEEy_SPrwnk3y1j-fFvKvE0DdZ__6WBhySvB8UCFnQ7Q4Qq5LZ9FeJ6p8FBo_OmBYsZslmR2rNry5txfQ1RWNqC1sTXvNrTZYEtzKK7DY3rAzU=', false, NULL),
	(31, '500Qy00000Dda83IAB', '2026-06-05 09:00:43+00', '00001043', '005Qy000007EOeAIAW', 'closed_by', 'record', 'pending', NULL, '7b13ca1921a1bd8d09f9dff33a0af4cf', 0, 0, NULL, '2026-06-05 09:00:44.48828+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, false, 0, 0, NULL, false, '{"id": "500Qy00000Dda83IAB", "agentid": "005Qy000007EOeAIAW", "mail": "agent.04@example.com", "priority": "Medium"}', 816015817, NULL, false, NULL),
	(25, '500Qy00000H5nffIAB', '2026-05-22 10:00:00+00', '00001035', '005Qy000007EOeAIAW', 'closed_by', 'backfill', 'delivered', NULL, '2a0c0654c44a8999210f8117d6382d27', 0, 0, NULL, '2026-06-05 09:00:23.075635+00', '2026-06-05 09:00:23.874615+00', NULL, 'written', NULL, '2026-06-05 09:00:24.394399+00', NULL, NULL, NULL, 1, false, 0, 0, NULL, false, '{"id": "500Qy00000H5nffIAB", "agentid": "005Qy000007EOeAIAW", "mail": "agent.04@example.com", "priority": "Medium"}', 816015817, NULL, false, NULL),
	(26, '500Qy00000tPWTiIAO', '2026-05-22 11:00:00+00', '00001036', '005Qy00000GHEE1IAP', 'closed_by', 'backfill', 'delivered', NULL, 'b55659eec4d79f9de6c7e99fadc37ad1', 0, 0, NULL, '2026-06-05 09:00:23.075635+00', '2026-06-05 09:00:23.874615+00', NULL, 'written', NULL, '2026-06-05 09:00:24.394399+00', NULL, NULL, NULL, 1, false, 0, 0, NULL, false, '{"id": "500Qy00000tPWTiIAO", "agentid": "005Qy00000GHEE1IAP", "mail": "agent.01@example.com", "priority": "Medium"}', 455624614, NULL, false, NULL),
	(32, '500Qy00000pxIw6IAE', '2026-06-05 09:00:47+00', '00001044', '005Qy00000GHEE1IAP', 'closed_by', 'record', 'pending', NULL, 'f509a58aeae03213bc91407665913901', 0, 0, NULL, '2026-06-05 09:00:47.805438+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, false, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(33, '500Qy00000SH1k9IAD', '2026-06-05 09:00:47+00', '00001045', '005Qy00000sax24IAA', 'closed_by', 'record', 'pending', NULL, 'c030f40abdd12731055d7a60fe3730d0', 0, 0, NULL, '2026-06-05 09:00:48.477246+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'due', 1, false, 0, 0, NULL, false, NULL, NULL, NULL, false, NULL),
	(27, '500Qy00000kMgtrIAC', '2026-06-05 09:00:24+00', '00001039', '005Qy000007EOeAIAW', 'closed_by', 'record', 'delivered', NULL, 'fcbc0d7e2cc00bd3bd605a3ad60c8e40', 0, 0, NULL, '2026-06-05 09:00:27.13755+00', '2026-06-05 09:00:29.143611+00', 'cf7141798921:gAAAAABrNrUNdgK4ATs_I2R-cADReuReItCmCz4Zx6q2wV1Rs1Bn2c-NYw_8xcPnwJWXOUf-pEvnpGQO6XMOEKF2aTyXejpEynETU4eBn-nU4xjhezAjeeLTO3acbtDwhxrCcYHlP-bk', 'pending', NULL, NULL, NULL, NULL, NULL, 1, false, 0, 0, NULL, false, '{"id": "500Qy00000kMgtrIAC", "agentid": "005Qy000007EOeAIAW", "mail": "agent.04@example.com", "priority": "Medium"}', 816015817, NULL, false, NULL),
	(21, '500Qy00000nouRTIAY', '2026-06-05 09:00:16+00', '00001031', '005Qy000007EOeAIAW', 'closed_by', 'record', 'pending', NULL, 'fd77e741d82bf859a898d0aa8fea9192', 1, 0, '2026-06-05 09:00:49.105775+00', '2026-06-05 09:00:16.984858+00', NULL, NULL, 'written', NULL, '2026-06-05 09:00:17.61802+00', NULL, NULL, NULL, 1, true, 1, 0, NULL, false, '{"id": "500Qy00000nouRTIAY", "agentid": "005Qy000007EOeAIAW", "mail": "agent.04@example.com", "priority": "Medium"}', NULL, NULL, false, '2026-06-05 09:00:17.329847+00'),
	(28, '500Qy00000MgPhuIAF', '2026-06-05 09:00:29+00', '00001040', '005Qy00000GHEE1IAP', 'closed_by', 'record', 'retrying', 'HTTP 500: Could not process the Case', 'f2dc94f75d880a9dc56fe1ffb16958de', 0, 2, '2026-06-05 09:00:33.327909+00', '2026-06-05 09:00:32.040219+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, false, 0, 0, '2026-06-05 09:00:34.416436+00', false, '{"id": "500Qy00000MgPhuIAF", "agentid": "005Qy00000GHEE1IAP", "mail": "agent.01@example.com", "priority": "Medium"}', 455624614, NULL, false, NULL),
	(29, '500Qy00000z08VxIAI', '2026-06-05 09:00:34+00', '00001041', '005Qy00000sax24IAA', 'closed_by', 'record', 'retrying', 'HTTP 504: Scripted failure', 'cb0efce935e9e2f43437eede248102b8', 0, 2, '2026-06-05 09:00:39.453936+00', '2026-06-05 09:00:37.252034+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, false, 0, 2, '2026-06-05 09:00:40.346608+00', false, '{"id": "500Qy00000z08VxIAI", "agentid": "005Qy00000sax24IAA", "mail": "agent.02@example.com", "priority": "Medium"}', 26883205, NULL, false, NULL);
INSERT INTO public.chains VALUES
	(1, 'running', 5, 1, '{"sum": 1190}', '2026-06-05 09:00:20.351565+00', NULL, NULL),
	(2, 'running', 5, 1, '{"sum": 1045}', '2026-06-05 09:00:20.969557+00', NULL, NULL),
	(3, 'running', 5, 1, '{"sum": 1000}', '2026-06-05 09:00:21.283225+00', NULL, NULL),
	(4, 'failed', 5, 1, '{"sum": 1000}', '2026-06-05 09:00:21.507805+00', '2026-06-05 09:00:21.862675+00', NULL),
	(5, 'running', 1, 0, '{}', '2026-06-05 09:00:22.116132+00', NULL, NULL);
INSERT INTO public.checkpoints VALUES
	('org', '"00DQy000000012WMAQ"', '2026-06-01 09:00:02.854942+00'),
	('origin', '[16506, 728]', '2026-06-01 09:00:02.887828+00'),
	('reconciled', '"2026-06-05T09:00:43Z"', '2026-06-05 09:00:44.99892+00'),
	('statuses', '{"new": false, "working": false, "escalated": false, "closed": true, "resolved": true, "closed_no_response": true, "merged": true, "closed - no response": true}', '2026-06-05 09:00:46.266192+00'),
	('history_read', '"2026-06-05T09:00:43Z"', '2026-06-05 09:00:46.641122+00'),
	('users_read', '{"types": ["Standard"], "until": "2026-06-05T09:00:47Z"}', '2026-06-05 09:00:48.051374+00'),
	('obeyed', '[]', '2026-06-05 09:00:48.265085+00'),
	('clock', '0.0', '2026-06-05 09:00:48.411461+00'),
	('allowance', '[504, 5000000]', '2026-06-05 09:00:48.411461+00'),
	('audit_logged', '26', '2026-06-05 09:00:49.14836+00'),
	('time', '{"at": "2026-06-05T09:00:51.770511Z", "doubted_for": "PT0S", "set_back": null}', '2026-06-05 09:00:51.770511+00');
INSERT INTO public.counters VALUES
	('2026-06-05 09:00:00+00', 'error', 3),
	('2026-06-05 09:00:00+00', 'duration_ms', 181),
	('2026-06-05 09:00:00+00', 'within_50', 12),
	('2026-06-05 09:00:00+00', 'undelivered', 4),
	('1970-01-01 00:00:00+00', 'delivered', 3),
	('1970-01-01 00:00:00+00', 'duration_ms', 77),
	('1970-01-01 00:00:00+00', 'rejected', 1),
	('1970-01-01 00:00:00+00', 'success', 3),
	('1970-01-01 00:00:00+00', 'unknown', 1),
	('1970-01-01 00:00:00+00', 'within_50', 5),
	('2026-06-04 09:00:00+00', 'unknown', 1),
	('2026-06-04 09:00:00+00', 'success', 2),
	('2026-06-04 09:00:00+00', 'delivered', 2),
	('2026-06-04 09:00:00+00', 'rejected', 1),
	('2026-06-04 09:00:00+00', 'duration_ms', 39),
	('2026-06-04 09:00:00+00', 'within_50', 4),
	('2026-06-04 11:00:00+00', 'success', 1),
	('2026-06-04 11:00:00+00', 'duration_ms', 17),
	('2026-06-04 11:00:00+00', 'within_50', 1),
	('2026-06-04 11:00:00+00', 'delivered', 1),
	('2026-06-05 09:00:00+00', 'not_an_agent:CspLitePortal', 1),
	('2026-06-05 09:00:00+00', 'success', 7),
	('2026-06-05 09:00:00+00', 'delivered', 7),
	('2026-06-05 09:00:00+00', 'unknown', 2);
INSERT INTO public.day_totals VALUES
	('2026-06-01', '005Qy00000Uufq7IAB', 'held', 1),
	('2026-06-01', '*', 'held', 1),
	('2026-06-01', '005Qy000007EOeAIAW', 'delivered', 1),
	('2026-06', '*', 'ignored:ignored_status', 2),
	('2026-06-01', '005Qy000007EOeAIAW', 'waiting', 0),
	('2026-06', '*', 'ignored:filtered', 2),
	('2026-06-01', '005Qy00000GHEE1IAP', 'delivered', 1),
	('2026-06-01', '*', 'delivered', 2),
	('2026-06-01', '005Qy00000GHEE1IAP', 'possibly_doubled', 1),
	('2026-06-01', '*', 'possibly_doubled', 1),
	('2026-06', '005Qy00000GHEE1IAP', 'ignored', 2),
	('2026-06', '005Qy00000GHEE1IAP', 'possibly_doubled', 1),
	('2026-06-01', '*', 'failed', 1),
	('2026-06-01', '005Qy00000sax24IAA', 'failed', 1),
	('2026-06', '005Qy00000sax24IAA', 'failed', 1),
	('2026-06-01', '*', 'cancelled', 2),
	('2026-06-01', '005Qy00000sax24IAA', 'cancelled', 2),
	('2026-06', '*', 'ignored:ignored_agent', 4),
	('2026-06', '005Qy00000sax24IAA', 'cancelled', 2),
	('2026-06', '005Qy00000GHEE1IAP', 'ignored:ignored_status', 1),
	('2026-06', '005Qy000003mB6YIAU', 'ignored', 4),
	('2026-06-01', '005Qy00000Uufq7IAB', 'late', 1),
	('2026-06-01', '005Qy00000Uufq7IAB', 'waiting', 0),
	('2026-06-01', '*', 'late', 1),
	('2026-06-01', '*', 'waiting', 0),
	('2026-06', '005Qy00000Uufq7IAB', 'late', 1),
	('2026-06', '005Qy00000Uufq7IAB', 'missing', 1),
	('2026-06', '005Qy00000Uufq7IAB', 'ignored', 2),
	('2026-06-01', '*', 'ignored:ignored_status', 1),
	('2026-06-01', '*', 'ignored:filtered', 1),
	('2026-06-01', '005Qy00000GHEE1IAP', 'missing', 1),
	('2026-06-01', '005Qy00000GHEE1IAP', 'ignored', 1),
	('2026-06-01', '*', 'ignored:ignored_agent', 2),
	('2026-06-01', '005Qy00000GHEE1IAP', 'ignored:filtered', 1),
	('2026-06-01', '005Qy000003mB6YIAU', 'ignored', 2),
	('2026-06-01', '005Qy00000Uufq7IAB', 'ignored', 1),
	('2026-06-01', '005Qy000003mB6YIAU', 'ignored:ignored_agent', 2),
	('2026-06-01', '005Qy00000Uufq7IAB', 'ignored:ignored_status', 1),
	('2026-06-01', '*', 'missing', 1),
	('2026-06-01', '*', 'ignored', 4),
	('2026-06', '005Qy00000GHEE1IAP', 'missing', 1),
	('2026-06', '005Qy00000GHEE1IAP', 'ignored:filtered', 1),
	('2026-06', '005Qy00000Uufq7IAB', 'ignored:ignored_status', 1),
	('2026-06-04', '005Qy00000sax24IAA', 'delivered', 1),
	('2026-06', '005Qy000003mB6YIAU', 'ignored:ignored_agent', 4),
	('2026-06', '005Qy00000Uufq7IAB', 'ignored:filtered', 1),
	('2026-06', '*', 'missing', 2),
	('2026-06-04', '005Qy00000Uufq7IAB', 'waiting', 0),
	('2026-06-04', '*', 'failed', 1),
	('2026-06-04', '*', 'delivered', 2),
	('2026-06-04', '005Qy000007EOeAIAW', 'failed', 1),
	('2026-06-04', '*', 'waiting', 0),
	('2026-06-04', '005Qy00000Uufq7IAB', 'possibly_doubled', 1),
	('2026-06-04', '005Qy00000Uufq7IAB', 'delivered', 1),
	('2026-06-04', '*', 'possibly_doubled', 1),
	('2026-06-05', '*', 'waiting', 4),
	('2026-06', '*', 'failed', 2),
	('2026-06', '005Qy00000GHEE1IAP', 'delivered', 2),
	('2026-06', '005Qy000007EOeAIAW', 'failed', 1),
	('2026-06-05', '', 'ignored', 1),
	('2026-06', '005Qy00000Uufq7IAB', 'possibly_doubled', 1),
	('2026-06-04', '*', 'cancelled', 1),
	('2026-06-04', '005Qy000007EOeAIAW', 'cancelled', 1),
	('2026-06-04', '*', 'late', 1),
	('2026-06-04', '005Qy00000GHEE1IAP', 'late', 1),
	('2026-06', '*', 'cancelled', 3),
	('2026-06', '005Qy000007EOeAIAW', 'cancelled', 1),
	('2026-06', '*', 'late', 2),
	('2026-06', '005Qy00000GHEE1IAP', 'late', 1),
	('2026-06-04', '*', 'ignored:ignored_status', 1),
	('2026-06-04', '*', 'ignored:filtered', 1),
	('2026-06-04', '005Qy00000GHEE1IAP', 'ignored', 1),
	('2026-06-04', '*', 'ignored:ignored_agent', 2),
	('2026-06-04', '005Qy00000GHEE1IAP', 'ignored:ignored_status', 1),
	('2026-06-04', '005Qy000003mB6YIAU', 'ignored', 2),
	('2026-06-04', '005Qy00000Uufq7IAB', 'missing', 1),
	('2026-06-04', '005Qy00000Uufq7IAB', 'ignored', 1),
	('2026-06-04', '005Qy000003mB6YIAU', 'ignored:ignored_agent', 2),
	('2026-06-04', '005Qy00000Uufq7IAB', 'ignored:filtered', 1),
	('2026-06-04', '*', 'missing', 1),
	('2026-06-04', '*', 'ignored', 4),
	('2026-06-05', '005Qy00000lgVwqIAE', 'waiting', 0),
	('2026-06-05', '', 'held', 1),
	('2026-06', '', 'held', 1),
	('2026-06-05', '', 'ignored:not_an_agent', 1),
	('2026-06', '*', 'waiting', 4),
	('2026-06', '*', 'possibly_doubled', 3),
	('2026-06-05', '005Qy00000ujLWhIAM', 'held', 1),
	('2026-06', '005Qy00000Uufq7IAB', 'waiting', 1),
	('2026-06', '005Qy00000Uufq7IAB', 'held', 2),
	('2026-06', '*', 'delivered', 9),
	('2026-06', '005Qy00000ujLWhIAM', 'held', 1),
	('2026-06', '005Qy00000sax24IAA', 'delivered', 2),
	('2026-06-05', '*', 'ignored', 1),
	('2026-06-05', '005Qy00000lgVwqIAE', 'held', 1),
	('2026-06-05', '005Qy00000sax24IAA', 'held', 1),
	('2026-06-05', '*', 'held', 6),
	('2026-06-05', '005Qy00000GHEE1IAP', 'held', 1),
	('2026-06', '005Qy00000Uufq7IAB', 'delivered', 2),
	('2026-06-05', '*', 'ignored:not_an_agent', 1),
	('2026-06-05', '005Qy00000IPcieIAD', 'held', 0),
	('2026-06', '', 'ignored', 1),
	('2026-06', '', 'ignored:not_an_agent', 1),
	('2026-06', '005Qy00000lgVwqIAE', 'waiting', 0),
	('2026-06', '*', 'ignored', 9),
	('2026-06', '005Qy000007EOeAIAW', 'waiting', 1),
	('2026-06', '005Qy000007EOeAIAW', 'delivered', 3),
	('2026-06', '005Qy00000sax24IAA', 'held', 1),
	('2026-06', '005Qy00000GHEE1IAP', 'held', 1),
	('2026-06', '*', 'ignored:not_an_agent', 1),
	('2026-06', '005Qy00000IPcieIAD', 'held', 0),
	('2026-06-05', '005Qy00000Uufq7IAB', 'held', 1),
	('2026-06-05', '005Qy00000GHEE1IAP', 'delivered', 1),
	('2026-06-05', '005Qy00000sax24IAA', 'delivered', 1),
	('2026-06-05', '005Qy00000Uufq7IAB', 'delivered', 1),
	('2026-05-22', '005Qy00000GHEE1IAP', 'delivered', 1),
	('2026-05-22', '*', 'delivered', 2),
	('2026-05-22', '*', 'ignored:too_old', 2),
	('2026-05-22', '005Qy000007EOeAIAW', 'delivered', 1),
	('2026-05-22', '005Qy00000Uufq7IAB', 'ignored', 1),
	('2026-05-22', '005Qy00000sax24IAA', 'ignored', 1),
	('2026-05-22', '*', 'ignored', 2),
	('2026-05-22', '005Qy00000sax24IAA', 'ignored:too_old', 1),
	('2026-05-22', '005Qy00000Uufq7IAB', 'ignored:too_old', 1),
	('2026-05', '005Qy00000GHEE1IAP', 'delivered', 1),
	('2026-05', '*', 'delivered', 2),
	('2026-05', '*', 'ignored:too_old', 2),
	('2026-05', '005Qy000007EOeAIAW', 'delivered', 1),
	('2026-05', '005Qy00000Uufq7IAB', 'ignored', 1),
	('2026-05', '005Qy00000sax24IAA', 'ignored', 1),
	('2026-05', '*', 'ignored', 2),
	('2026-05', '005Qy00000sax24IAA', 'ignored:too_old', 1),
	('2026-05', '005Qy00000Uufq7IAB', 'ignored:too_old', 1),
	('2026-06', '005Qy00000lgVwqIAE', 'held', 1),
	('2026-06', '*', 'held', 7),
	('2026-06-05', '*', 'delivered', 5),
	('2026-06-05', '005Qy000007EOeAIAW', 'delivered', 2),
	('2026-06-05', '005Qy00000GHEE1IAP', 'waiting', 1),
	('2026-06', '005Qy00000GHEE1IAP', 'waiting', 1),
	('2026-06-05', '005Qy00000sax24IAA', 'waiting', 1),
	('2026-06', '005Qy00000sax24IAA', 'waiting', 1),
	('2026-06-05', '*', 'possibly_doubled', 1),
	('2026-06-05', '005Qy00000sax24IAA', 'possibly_doubled', 1),
	('2026-06', '005Qy00000sax24IAA', 'possibly_doubled', 1),
	('2026-06-05', '005Qy00000Uufq7IAB', 'waiting', 1),
	('2026-06-05', '005Qy000007EOeAIAW', 'waiting', 1);
INSERT INTO public.events VALUES
	(19, '2026-06-04 09:00:06.111452+00', 'record', '500Qy00000GHEE1IAP', '00001001', 'Working', '2026-06-04 09:00:06+00', '2026-06-01 08:00:00+00', '005Qy00000sax24IAA', 'duplicate', 'already_recorded'),
	(20, '2026-06-04 09:00:06.128219+00', 'record', '500Qy00000g5tubIAA', '00001013', 'Closed', '2026-06-04 09:00:06+00', '2026-06-04 09:00:06+00', '005Qy00000sax24IAA', 'lookup', 'filter_unjudged'),
	(21, '2026-06-04 09:00:06.549694+00', 'lookup', '500Qy00000g5tubIAA', '00001013', 'Closed', '2026-06-04 09:00:06+00', '2026-06-04 09:00:06+00', '005Qy00000sax24IAA', 'closure', 'new_closure'),
	(22, '2026-06-04 09:00:08.23772+00', 'record', '500Qy00000IPcieIAD', '00001014', 'Closed', '2026-06-04 09:00:08+00', '2026-06-04 09:00:08+00', '005Qy00000Uufq7IAB', 'lookup', 'filter_unjudged'),
	(23, '2026-06-04 09:00:09.10508+00', 'lookup', '500Qy00000IPcieIAD', '00001014', 'Closed', '2026-06-04 09:00:08+00', '2026-06-04 09:00:08+00', '005Qy00000Uufq7IAB', 'closure', 'new_closure'),
	(24, '2026-06-04 09:00:09.806585+00', 'record', '500Qy00000ujLWhIAM', '00001015', 'Closed', '2026-06-04 09:00:09+00', '2026-06-04 09:00:09+00', '005Qy000007EOeAIAW', 'lookup', 'filter_unjudged'),
	(25, '2026-06-04 09:00:09.926619+00', 'lookup', '500Qy00000ujLWhIAM', '00001015', 'Closed', '2026-06-04 09:00:09+00', '2026-06-04 09:00:09+00', '005Qy000007EOeAIAW', 'closure', 'new_closure'),
	(26, '2026-06-04 09:00:10.167074+00', 'record', '500Qy00000X34KkIAJ', '00001016', 'Merged', '2026-06-04 09:00:10+00', '2026-06-04 09:00:10+00', '005Qy00000GHEE1IAP', 'ignored', 'ignored_status'),
	(27, '2026-06-04 09:00:10.235301+00', 'record', '500Qy000009Mn8nIAC', '00001017', 'Closed', '2026-06-04 09:00:10+00', '2026-06-04 09:00:10+00', '005Qy000003mB6YIAU', 'ignored', 'ignored_agent'),
	(28, '2026-06-04 09:00:10.321142+00', 'record', '500Qy00000lgVwqIAE', '00001018', 'Closed', '2026-06-04 09:00:10+00', '2026-06-04 09:00:10+00', '005Qy00000Uufq7IAB', 'lookup', 'filter_unjudged'),
	(29, '2026-06-04 09:00:10.54946+00', 'record', '500Qy00000O0EktIAF', '00001019', 'Closed', '2026-06-04 09:00:10+00', '2026-06-04 09:00:10+00', '005Qy000007EOeAIAW', 'lookup', 'filter_unjudged'),
	(30, '2026-06-04 09:00:10.666263+00', 'lookup', '500Qy00000lgVwqIAE', '00001018', 'Closed', '2026-06-04 09:00:10+00', '2026-06-04 09:00:10+00', '005Qy00000Uufq7IAB', 'ignored', 'filtered'),
	(31, '2026-06-04 09:00:10.983839+00', 'lookup', '500Qy00000O0EktIAF', '00001019', 'Closed', '2026-06-04 09:00:10+00', '2026-06-04 09:00:10+00', '005Qy000007EOeAIAW', 'closure', 'new_closure'),
	(32, '2026-06-04 09:00:11.18308+00', 'record', '500Qy000000JxYwIAK', '00001020', 'Closed', '2026-06-04 09:00:11+00', '2026-06-04 09:00:11+00', '005Qy00000GHEE1IAP', 'lookup', 'filter_unjudged'),
	(33, '2026-06-04 09:00:11.309994+00', 'lookup', '500Qy000000JxYwIAK', '00001020', 'Closed', '2026-06-04 09:00:11+00', '2026-06-04 09:00:11+00', '005Qy00000GHEE1IAP', 'closure', 'new_closure'),
	(34, '2026-06-05 09:00:08.023547+00', 'record', '500Qy00000rH7z5IAC', '00001023', 'Closed', '2026-06-05 09:00:08+00', '2026-06-05 08:55:08+00', NULL, 'lookup', 'case_unread'),
	(35, '2026-06-05 09:00:09.283268+00', 'lookup', '500Qy00000rH7z5IAC', '00001023', 'Closed', '2026-06-05 09:00:08+00', '2026-06-05 08:55:08+00', NULL, 'held', 'no_agent'),
	(36, '2026-06-05 09:00:09.535366+00', 'record', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'lookup', 'filter_unjudged'),
	(37, '2026-06-05 09:00:10.297077+00', 'lookup', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'closure', 'new_closure'),
	(38, '2026-06-05 09:00:11.378513+00', 'record', '500Qy000005uZbBIAU', '00001025', 'Closed', '2026-06-05 09:00:11+00', '2026-06-05 09:00:11+00', '005Qy00000ujLWhIAM', 'lookup', 'filter_unjudged'),
	(39, '2026-06-05 09:00:12.392124+00', 'lookup', '500Qy000005uZbBIAU', '00001025', 'Closed', '2026-06-05 09:00:11+00', '2026-06-05 09:00:11+00', '005Qy00000ujLWhIAM', 'held', 'in_doubt'),
	(40, '2026-06-05 09:00:12.527377+00', 'reconcile', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'closure', 'closer_named'),
	(41, '2026-06-05 09:00:12.640721+00', 'record', '500Qy00000iEIPEIA4', '00001026', 'Closed', '2026-06-05 09:00:12+00', '2026-06-05 09:00:12+00', '005Qy00000IPcieIAD', 'lookup', 'filter_unjudged'),
	(42, '2026-06-05 09:00:13.494717+00', 'lookup', '500Qy00000iEIPEIA4', '00001026', 'Closed', '2026-06-05 09:00:12+00', '2026-06-05 09:00:12+00', '005Qy00000IPcieIAD', 'held', 'in_doubt'),
	(43, '2026-06-05 09:00:14.016742+00', 'reconcile', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'closure', 'closer_named'),
	(44, '2026-06-05 09:00:14.609634+00', 'lookup', '500Qy00000iEIPEIA4', '00001026', 'Closed', '2026-06-05 09:00:12+00', '2026-06-05 09:00:12+00', '005Qy00000IPcieIAD', 'ignored', 'not_an_agent'),
	(45, '2026-06-05 09:00:14.672782+00', 'record', '500Qy00000KY1DHIA1', '00001027', 'Closed', '2026-06-05 09:00:14+00', '2026-06-05 09:00:14+00', '005Qy00000GHEE1IAP', 'lookup', 'filter_unjudged'),
	(46, '2026-06-05 09:00:14.872905+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(47, '2026-06-05 09:00:14.872905+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, '2026-06-05 09:00:14+00', '2026-06-05 09:00:14+00', '005Qy00000GHEE1IAP', 'held', 'in_doubt'),
	(48, '2026-06-05 09:00:14.965144+00', 'record', '500Qy00000wrk1KIAQ', '00001028', 'Closed', '2026-06-07 09:00:14+00', '2026-06-07 09:00:14+00', '005Qy00000GHEE1IAP', 'lookup', 'case_unread'),
	(49, '2026-06-05 09:00:15.122373+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(50, '2026-06-05 09:00:15.122373+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, '2026-06-07 09:00:14+00', '2026-06-07 09:00:14+00', '005Qy00000GHEE1IAP', 'held', 'in_doubt'),
	(51, '2026-06-05 09:00:15.2465+00', 'record', '500Qy00000ZBSpNIAX', '00001029', 'Closed', '2026-06-05 08:50:15+00', '2026-06-05 08:50:15+00', '005Qy00000sax24IAA', 'lookup', 'filter_unjudged'),
	(52, '2026-06-05 09:00:15.389741+00', 'lookup', '500Qy00000ZBSpNIAX', '00001029', 'Closed', '2026-06-05 08:50:15+00', '2026-06-05 08:50:15+00', '005Qy00000sax24IAA', 'held', 'in_doubt'),
	(53, '2026-06-05 09:00:15.554595+00', 'reconcile', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'closure', 'closer_named'),
	(54, '2026-06-05 09:00:15.844714+00', 'record', '500Qy00000BVBdQIAX', '00001030', 'Closed', '2026-06-05 09:00:15+00', '2026-06-05 09:00:15+00', '005Qy00000Uufq7IAB', 'lookup', 'filter_unjudged'),
	(55, '2026-06-05 09:00:15.972175+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(56, '2026-06-05 09:00:15.972175+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(57, '2026-06-05 09:00:16.351983+00', 'lookup', '500Qy00000BVBdQIAX', '00001030', 'Closed', '2026-06-05 09:00:15+00', '2026-06-05 09:00:15+00', '005Qy00000Uufq7IAB', 'closure', 'new_closure'),
	(58, '2026-06-05 09:00:16.737405+00', 'record', '500Qy00000nouRTIAY', '00001031', 'Closed', '2026-06-05 09:00:16+00', '2026-06-05 09:00:16+00', '005Qy000007EOeAIAW', 'lookup', 'filter_unjudged'),
	(59, '2026-06-05 09:00:16.949059+00', 'reconcile', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'closure', 'closer_named'),
	(60, '2026-06-05 09:00:16.984858+00', 'lookup', '500Qy00000nouRTIAY', '00001031', 'Closed', '2026-06-05 09:00:16+00', '2026-06-05 09:00:16+00', '005Qy000007EOeAIAW', 'closure', 'new_closure'),
	(61, '2026-06-05 09:00:16.984858+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(62, '2026-06-05 09:00:16.984858+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(63, '2026-06-05 09:00:17.689021+00', 'change_event', '500Qy00000Q8dFWIAZ', NULL, 'Closed', '2026-06-05 09:00:17+00', '2026-06-05 09:00:17+00', '005Qy00000GHEE1IAP', 'lookup', 'filter_unjudged'),
	(64, '2026-06-05 09:00:18.003693+00', 'lookup', '500Qy00000Q8dFWIAZ', '00001032', 'Closed', '2026-06-05 09:00:17+00', '2026-06-05 09:00:17+00', '005Qy00000GHEE1IAP', 'closure', 'new_closure'),
	(65, '2026-06-05 09:00:18.13919+00', 'reconcile', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'closure', 'closer_named'),
	(66, '2026-06-05 09:00:18.525486+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(67, '2026-06-05 09:00:18.525486+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(68, '2026-06-05 09:00:18.94253+00', 'record', '500Qy000002SM3ZIAW', '00001033', 'Closed', '2026-06-05 09:00:18+00', '2026-06-05 09:00:18+00', '005Qy00000sax24IAA', 'lookup', 'filter_unjudged'),
	(69, '2026-06-05 09:00:19.146729+00', 'lookup', '500Qy000002SM3ZIAW', '00001033', 'Closed', '2026-06-05 09:00:18+00', '2026-06-05 09:00:18+00', '005Qy00000sax24IAA', 'closure', 'new_closure'),
	(70, '2026-06-05 09:00:19.250834+00', 'reconcile', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'closure', 'closer_named'),
	(71, '2026-06-05 09:00:19.501598+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(72, '2026-06-05 09:00:19.501598+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(73, '2026-06-05 09:00:19.690115+00', 'record', '500Qy00000em4rcIAA', '00001034', 'Closed', '2026-06-05 09:00:19+00', '2026-06-05 09:00:19+00', '005Qy00000Uufq7IAB', 'lookup', 'filter_unjudged'),
	(74, '2026-06-05 09:00:19.897546+00', 'lookup', '500Qy00000em4rcIAA', '00001034', 'Closed', '2026-06-05 09:00:19+00', '2026-06-05 09:00:19+00', '005Qy00000Uufq7IAB', 'closure', 'new_closure'),
	(75, '2026-06-05 09:00:20.709202+00', 'reconcile', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'closure', 'closer_named'),
	(76, '2026-06-05 09:00:20.875624+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(77, '2026-06-05 09:00:20.875624+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(78, '2026-06-05 09:00:21.943335+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(79, '2026-06-05 09:00:21.943335+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(80, '2026-06-05 09:00:22.839175+00', 'reconcile', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'closure', 'closer_named'),
	(81, '2026-06-05 09:00:23.075635+00', 'backfill', '500Qy00000H5nffIAB', '00001035', 'Closed', '2026-05-22 10:00:00+00', '2026-05-22 10:00:00+00', '005Qy000007EOeAIAW', 'closure', 'new_closure'),
	(82, '2026-06-05 09:00:23.075635+00', 'backfill', '500Qy00000tPWTiIAO', '00001036', 'Closed', '2026-05-22 11:00:00+00', '2026-05-22 11:00:00+00', '005Qy00000GHEE1IAP', 'closure', 'new_closure'),
	(83, '2026-06-05 09:00:23.596774+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(84, '2026-06-05 09:00:23.596774+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(85, '2026-06-05 09:00:24.851684+00', 'record', '500Qy00000kMgtrIAC', '00001039', 'Closed', '2026-06-05 09:00:24+00', '2026-06-05 09:00:24+00', '005Qy000007EOeAIAW', 'lookup', 'filter_unjudged'),
	(86, '2026-06-05 09:00:24.933048+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(87, '2026-06-05 09:00:24.933048+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(88, '2026-06-05 09:00:27.13755+00', 'lookup', '500Qy00000kMgtrIAC', '00001039', 'Closed', '2026-06-05 09:00:24+00', '2026-06-05 09:00:24+00', '005Qy000007EOeAIAW', 'closure', 'new_closure'),
	(89, '2026-06-05 09:00:27.627806+00', 'reconcile', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'closure', 'closer_named'),
	(90, '2026-06-05 09:00:29.87411+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(91, '2026-06-05 09:00:29.87411+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(92, '2026-06-05 09:00:29.943795+00', 'record', '500Qy00000MgPhuIAF', '00001040', 'Closed', '2026-06-05 09:00:29+00', '2026-06-05 09:00:29+00', '005Qy00000GHEE1IAP', 'lookup', 'filter_unjudged'),
	(93, '2026-06-05 09:00:32.040219+00', 'lookup', '500Qy00000MgPhuIAF', '00001040', 'Closed', '2026-06-05 09:00:29+00', '2026-06-05 09:00:29+00', '005Qy00000GHEE1IAP', 'closure', 'new_closure'),
	(94, '2026-06-05 09:00:32.040219+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(95, '2026-06-05 09:00:32.040219+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(96, '2026-06-05 09:00:33.485326+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(97, '2026-06-05 09:00:33.485326+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(98, '2026-06-05 09:00:34.872509+00', 'record', '500Qy00000z08VxIAI', '00001041', 'Closed', '2026-06-05 09:00:34+00', '2026-06-05 09:00:34+00', '005Qy00000sax24IAA', 'lookup', 'filter_unjudged'),
	(99, '2026-06-05 09:00:35.281879+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(100, '2026-06-05 09:00:35.281879+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(101, '2026-06-05 09:00:35.947852+00', 'reconcile', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'closure', 'closer_named'),
	(102, '2026-06-05 09:00:37.252034+00', 'lookup', '500Qy00000z08VxIAI', '00001041', 'Closed', '2026-06-05 09:00:34+00', '2026-06-05 09:00:34+00', '005Qy00000sax24IAA', 'closure', 'new_closure'),
	(103, '2026-06-05 09:00:37.252034+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(104, '2026-06-05 09:00:37.252034+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(105, '2026-06-05 09:00:39.564799+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(106, '2026-06-05 09:00:39.564799+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(107, '2026-06-05 09:00:41.041674+00', 'record', '500Qy00000bJrK0IAK', '00001042', 'Closed', '2026-06-05 09:00:40+00', '2026-06-05 09:00:40+00', '005Qy00000Uufq7IAB', 'lookup', 'filter_unjudged'),
	(108, '2026-06-05 09:00:41.440438+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(109, '2026-06-05 09:00:41.440438+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(110, '2026-06-05 09:00:43.011033+00', 'lookup', '500Qy00000bJrK0IAK', '00001042', 'Closed', '2026-06-05 09:00:40+00', '2026-06-05 09:00:40+00', '005Qy00000Uufq7IAB', 'closure', 'new_closure'),
	(111, '2026-06-05 09:00:43.011033+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(112, '2026-06-05 09:00:43.011033+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(113, '2026-06-05 09:00:43.520949+00', 'reconcile', '500Qy00000Taqn8IAB', '00001024', 'Closed', '2026-06-05 09:00:09+00', '2026-06-05 09:00:09+00', '005Qy00000lgVwqIAE', 'closure', 'closer_named'),
	(114, '2026-06-05 09:00:43.765321+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(115, '2026-06-05 09:00:43.765321+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(116, '2026-06-05 09:00:44.158276+00', 'record', '500Qy00000Dda83IAB', '00001043', 'Closed', '2026-06-05 09:00:43+00', '2026-06-05 09:00:43+00', '005Qy000007EOeAIAW', 'lookup', 'filter_unjudged'),
	(117, '2026-06-05 09:00:44.48828+00', 'lookup', '500Qy00000Dda83IAB', '00001043', 'Closed', '2026-06-05 09:00:43+00', '2026-06-05 09:00:43+00', '005Qy000007EOeAIAW', 'closure', 'new_closure'),
	(118, '2026-06-05 09:00:44.969562+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(119, '2026-06-05 09:00:44.969562+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(120, '2026-06-05 09:00:46.121647+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(121, '2026-06-05 09:00:46.121647+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(122, '2026-06-05 09:00:47.176401+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(123, '2026-06-05 09:00:47.176401+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(124, '2026-06-05 09:00:47.518525+00', 'record', '500Qy00000pxIw6IAE', '00001044', 'Closed', '2026-06-05 09:00:47+00', '2026-06-05 09:00:47+00', '005Qy00000GHEE1IAP', 'lookup', 'filter_unjudged'),
	(125, '2026-06-05 09:00:47.805438+00', 'lookup', '500Qy00000pxIw6IAE', '00001044', 'Closed', '2026-06-05 09:00:47+00', '2026-06-05 09:00:47+00', '005Qy00000GHEE1IAP', 'closure', 'new_closure'),
	(126, '2026-06-05 09:00:48.018944+00', 'record', '500Qy00000SH1k9IAD', '00001045', 'Closed', '2026-06-05 09:00:47+00', '2026-06-05 09:00:47+00', '005Qy00000sax24IAA', 'lookup', 'filter_unjudged'),
	(127, '2026-06-05 09:00:48.477246+00', 'lookup', '500Qy00000SH1k9IAD', '00001045', 'Closed', '2026-06-05 09:00:47+00', '2026-06-05 09:00:47+00', '005Qy00000sax24IAA', 'closure', 'new_closure'),
	(128, '2026-06-05 09:00:48.477246+00', 'lookup', '500Qy00000KY1DHIA1', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(129, '2026-06-05 09:00:48.477246+00', 'lookup', '500Qy00000wrk1KIAQ', NULL, NULL, NULL, NULL, NULL, 'unreadable', 'the Case is deleted, or hidden from the integration user'),
	(130, '2026-06-05 09:00:48.940856+00', 'record', '500Qy000004akYCIAY', NULL, NULL, NULL, NULL, NULL, 'lookup', 'IsClosed and Status are missing');
INSERT INTO public.facts VALUES
	('500Qy00000GHEE1IAP', 1, 'closed', '2026-06-01 08:00:00+00', 'record', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-01 08:00:00+00', NULL, NULL),
	('500Qy00000GHEE1IAP', 2, 'closed', '2026-06-01 08:00:00+00', 'lookup', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-01 08:00:00+00', NULL, NULL),
	('500Qy00000GHEE1IAP', 3, 'passed', '2026-06-01 08:00:00+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000sax24IAA', 1, 'closed', '2026-06-01 08:45:00+00', 'record', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-01 08:45:00+00', NULL, NULL),
	('500Qy00000sax24IAA', 2, 'key', '2026-05-02 09:00:00+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL),
	('500Qy00000sax24IAA', 3, 'closed', '2026-06-01 08:45:00+00', 'lookup', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-01 08:45:00+00', NULL, NULL),
	('500Qy00000sax24IAA', 4, 'passed', '2026-06-01 08:45:00+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000jY7SDIA0', 1, 'closed', '2026-06-01 09:00:14+00', 'record', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:00:14+00', NULL, NULL),
	('500Qy00000jY7SDIA0', 2, 'closed', '2026-06-01 09:00:14+00', 'lookup', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:00:14+00', NULL, NULL),
	('500Qy00000jY7SDIA0', 3, 'passed', '2026-06-01 09:00:14+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000jY7SDIA0', 4, 'closed', '2026-06-01 09:00:14+00', 'reconcile', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-01 09:00:14+00', NULL, NULL),
	('500Qy00000GHEE1IAP', 4, 'closed', '2026-06-01 08:00:00+00', 'record', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, NULL, NULL, '2026-06-04 09:00:06+00', NULL, NULL),
	('500Qy00000GHEE1IAP', 5, 'open', '2026-06-04 09:00:06+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL),
	('500Qy00000g5tubIAA', 1, 'closed', '2026-06-04 09:00:06+00', 'record', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:06+00', NULL, NULL),
	('500Qy00000g5tubIAA', 2, 'closed', '2026-06-04 09:00:06+00', 'reconcile', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:06+00', NULL, NULL),
	('500Qy00000g5tubIAA', 3, 'closed', '2026-06-04 09:00:06+00', 'lookup', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:06+00', NULL, NULL),
	('500Qy00000g5tubIAA', 4, 'passed', '2026-06-04 09:00:06+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000IPcieIAD', 1, 'closed', '2026-06-04 09:00:08+00', 'record', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:08+00', NULL, NULL),
	('500Qy00000IPcieIAD', 2, 'closed', '2026-06-04 09:00:08+00', 'reconcile', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:08+00', NULL, NULL),
	('500Qy00000IPcieIAD', 3, 'closed', '2026-06-04 09:00:08+00', 'lookup', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:08+00', NULL, NULL),
	('500Qy00000IPcieIAD', 4, 'passed', '2026-06-04 09:00:08+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000ujLWhIAM', 1, 'closed', '2026-06-04 09:00:09+00', 'record', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:09+00', NULL, NULL),
	('500Qy00000ujLWhIAM', 2, 'closed', '2026-06-04 09:00:09+00', 'lookup', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:09+00', NULL, NULL),
	('500Qy00000ujLWhIAM', 3, 'passed', '2026-06-04 09:00:09+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000X34KkIAJ', 1, 'closed', '2026-06-04 09:00:10+00', 'record', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'merged', false, '2026-06-04 09:00:10+00', NULL, NULL),
	('500Qy00000X34KkIAJ', 2, 'left_out', '2026-06-04 09:00:10+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, 'ignored_status', 'merged'),
	('500Qy000009Mn8nIAC', 1, 'closed', '2026-06-04 09:00:10+00', 'record', NULL, '005Qy000003mB6YIAU', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:10+00', NULL, NULL),
	('500Qy000009Mn8nIAC', 2, 'left_out', '2026-06-04 09:00:10+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, 'ignored_agent', '005Qy000003mB6YIAU'),
	('500Qy00000lgVwqIAE', 1, 'closed', '2026-06-04 09:00:10+00', 'record', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:10+00', NULL, NULL),
	('500Qy00000ujLWhIAM', 4, 'closed', '2026-06-04 09:00:09+00', 'reconcile', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:09+00', NULL, NULL),
	('500Qy000009Mn8nIAC', 3, 'closed', '2026-06-04 09:00:10+00', 'reconcile', NULL, '005Qy000003mB6YIAU', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:10+00', NULL, NULL),
	('500Qy00000X34KkIAJ', 3, 'closed', '2026-06-04 09:00:10+00', 'reconcile', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'merged', false, '2026-06-04 09:00:10+00', NULL, NULL),
	('500Qy00000lgVwqIAE', 2, 'closed', '2026-06-04 09:00:10+00', 'reconcile', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:10+00', NULL, NULL),
	('500Qy00000O0EktIAF', 1, 'closed', '2026-06-04 09:00:10+00', 'record', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:10+00', NULL, NULL),
	('500Qy00000lgVwqIAE', 3, 'closed', '2026-06-04 09:00:10+00', 'lookup', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:10+00', NULL, NULL),
	('500Qy00000lgVwqIAE', 4, 'filtered', '2026-06-04 09:00:10+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000lgVwqIAE', 5, 'left_out', '2026-06-04 09:00:10+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, 'filtered', NULL),
	('500Qy00000O0EktIAF', 2, 'closed', '2026-06-04 09:00:10+00', 'lookup', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:10+00', NULL, NULL),
	('500Qy00000O0EktIAF', 3, 'passed', '2026-06-04 09:00:10+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy000000JxYwIAK', 1, 'closed', '2026-06-04 09:00:11+00', 'record', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:11+00', NULL, NULL),
	('500Qy000000JxYwIAK', 2, 'closed', '2026-06-04 09:00:11+00', 'lookup', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:11+00', NULL, NULL),
	('500Qy000000JxYwIAK', 3, 'passed', '2026-06-04 09:00:11+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000O0EktIAF', 4, 'closed', '2026-06-04 09:00:10+00', 'reconcile', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:10+00', NULL, NULL),
	('500Qy000000JxYwIAK', 4, 'closed', '2026-06-04 09:00:11+00', 'reconcile', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-04 09:00:11+00', NULL, NULL),
	('500Qy00000rH7z5IAC', 1, 'closed', '2026-06-05 08:55:08+00', 'record', NULL, NULL, NULL, NULL, false, 'closed', false, '2026-06-05 09:00:08+00', NULL, NULL),
	('500Qy00000rH7z5IAC', 2, 'closed', '2026-06-05 08:55:08+00', 'reconcile', NULL, NULL, NULL, NULL, false, 'closed', false, '2026-06-05 09:00:08+00', NULL, NULL),
	('500Qy00000rH7z5IAC', 3, 'closed', '2026-06-05 08:55:08+00', 'lookup', NULL, NULL, NULL, NULL, false, 'closed', false, '2026-06-05 09:00:08+00', NULL, NULL),
	('500Qy00000rH7z5IAC', 4, 'passed', '2026-06-05 08:55:08+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000rH7z5IAC', 5, 'history_read', '2026-06-05 08:55:08+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL),
	('500Qy00000Taqn8IAB', 1, 'closed', '2026-06-05 09:00:09+00', 'record', NULL, '005Qy00000lgVwqIAE', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:09+00', NULL, NULL),
	('500Qy00000Taqn8IAB', 2, 'closed', '2026-06-05 09:00:09+00', 'lookup', NULL, '005Qy00000lgVwqIAE', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:09+00', NULL, NULL),
	('500Qy00000Taqn8IAB', 3, 'passed', '2026-06-05 09:00:09+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000Taqn8IAB', 4, 'closed', '2026-06-05 09:00:09+00', 'reconcile', NULL, '005Qy00000lgVwqIAE', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:09+00', NULL, NULL),
	('500Qy000005uZbBIAU', 1, 'closed', '2026-06-05 09:00:11+00', 'record', NULL, '005Qy00000ujLWhIAM', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:11+00', NULL, NULL),
	('500Qy000005uZbBIAU', 2, 'closed', '2026-06-05 09:00:11+00', 'lookup', NULL, '005Qy00000ujLWhIAM', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:11+00', NULL, NULL),
	('500Qy000005uZbBIAU', 3, 'passed', '2026-06-05 09:00:11+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy000005uZbBIAU', 4, 'closed', '2026-06-05 09:00:11+00', 'reconcile', NULL, '005Qy00000ujLWhIAM', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:11+00', NULL, NULL),
	('500Qy00000iEIPEIA4', 1, 'closed', '2026-06-05 09:00:12+00', 'record', NULL, '005Qy00000IPcieIAD', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:12+00', NULL, NULL),
	('500Qy00000iEIPEIA4', 2, 'closed', '2026-06-05 09:00:12+00', 'lookup', NULL, '005Qy00000IPcieIAD', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:12+00', NULL, NULL),
	('500Qy00000iEIPEIA4', 3, 'passed', '2026-06-05 09:00:12+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000iEIPEIA4', 4, 'closed', '2026-06-05 09:00:12+00', 'reconcile', NULL, '005Qy00000IPcieIAD', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:12+00', NULL, NULL),
	('500Qy00000iEIPEIA4', 5, 'left_out', '2026-06-05 09:00:12+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, 'not_an_agent', '005Qy00000IPcieIAD'),
	('500Qy00000KY1DHIA1', 1, 'closed', '2026-06-05 09:00:14+00', 'record', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:14+00', NULL, NULL),
	('500Qy00000KY1DHIA1', 2, 'not_shown', '2026-06-05 09:00:14+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL),
	('500Qy00000wrk1KIAQ', 1, 'closed', '2026-06-07 09:00:14+00', 'record', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-07 09:00:14+00', NULL, NULL),
	('500Qy00000wrk1KIAQ', 2, 'not_shown', '2026-06-07 09:00:14+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL),
	('500Qy00000ZBSpNIAX', 1, 'closed', '2026-06-05 08:50:15+00', 'record', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-05 08:50:15+00', NULL, NULL),
	('500Qy00000ZBSpNIAX', 2, 'receipt', '2026-06-05 08:59:15+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL),
	('500Qy00000ZBSpNIAX', 3, 'closed', '2026-06-05 08:50:15+00', 'lookup', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-05 08:50:15+00', NULL, NULL),
	('500Qy00000ZBSpNIAX', 4, 'passed', '2026-06-05 08:50:15+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000ZBSpNIAX', 5, 'closed', '2026-06-05 08:50:15+00', 'reconcile', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-05 08:50:15+00', NULL, NULL),
	('500Qy00000BVBdQIAX', 1, 'closed', '2026-06-05 09:00:15+00', 'record', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:15+00', NULL, NULL),
	('500Qy00000BVBdQIAX', 2, 'closed', '2026-06-05 09:00:15+00', 'lookup', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:15+00', NULL, NULL),
	('500Qy00000BVBdQIAX', 3, 'passed', '2026-06-05 09:00:15+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000nouRTIAY', 1, 'closed', '2026-06-05 09:00:16+00', 'record', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:16+00', NULL, NULL),
	('500Qy00000nouRTIAY', 2, 'closed', '2026-06-05 09:00:16+00', 'reconcile', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:16+00', NULL, NULL),
	('500Qy00000nouRTIAY', 3, 'closed', '2026-06-05 09:00:16+00', 'lookup', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:16+00', NULL, NULL),
	('500Qy00000nouRTIAY', 4, 'passed', '2026-06-05 09:00:16+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000Q8dFWIAZ', 1, 'closed', '2026-06-05 09:00:17+00', 'change_event', NULL, '005Qy00000GHEE1IAP', 'change_user', NULL, true, 'closed', false, '2026-06-05 09:00:17+00', NULL, NULL),
	('500Qy00000Q8dFWIAZ', 2, 'closed', '2026-06-05 09:00:17+00', 'lookup', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:17+00', NULL, NULL),
	('500Qy00000Q8dFWIAZ', 3, 'passed', '2026-06-05 09:00:17+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000Q8dFWIAZ', 4, 'closed', '2026-06-05 09:00:17+00', 'reconcile', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:17+00', NULL, NULL),
	('500Qy000002SM3ZIAW', 1, 'closed', '2026-06-05 09:00:18+00', 'record', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:18+00', NULL, NULL),
	('500Qy000002SM3ZIAW', 2, 'closed', '2026-06-05 09:00:18+00', 'lookup', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:18+00', NULL, NULL),
	('500Qy000002SM3ZIAW', 3, 'passed', '2026-06-05 09:00:18+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy000002SM3ZIAW', 4, 'closed', '2026-06-05 09:00:18+00', 'reconcile', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:18+00', NULL, NULL),
	('500Qy00000em4rcIAA', 1, 'closed', '2026-06-05 09:00:19+00', 'record', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:19+00', NULL, NULL),
	('500Qy00000em4rcIAA', 2, 'closed', '2026-06-05 09:00:19+00', 'lookup', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:19+00', NULL, NULL),
	('500Qy00000em4rcIAA', 3, 'passed', '2026-06-05 09:00:19+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000H5nffIAB', 1, 'closed', '2026-05-22 10:00:00+00', 'backfill', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-05-22 10:00:00+00', NULL, NULL),
	('500Qy00000H5nffIAB', 2, 'passed', '2026-05-22 10:00:00+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000tPWTiIAO', 1, 'closed', '2026-05-22 11:00:00+00', 'backfill', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-05-22 11:00:00+00', NULL, NULL),
	('500Qy00000tPWTiIAO', 2, 'passed', '2026-05-22 11:00:00+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000kMgtrIAC', 1, 'closed', '2026-06-05 09:00:24+00', 'record', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:24+00', NULL, NULL),
	('500Qy00000kMgtrIAC', 2, 'closed', '2026-06-05 09:00:24+00', 'lookup', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:24+00', NULL, NULL),
	('500Qy00000kMgtrIAC', 3, 'passed', '2026-06-05 09:00:24+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000MgPhuIAF', 1, 'closed', '2026-06-05 09:00:29+00', 'record', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:29+00', NULL, NULL),
	('500Qy00000MgPhuIAF', 2, 'closed', '2026-06-05 09:00:29+00', 'lookup', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:29+00', NULL, NULL),
	('500Qy00000MgPhuIAF', 3, 'passed', '2026-06-05 09:00:29+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000MgPhuIAF', 4, 'closed', '2026-06-05 09:00:29+00', 'reconcile', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:29+00', NULL, NULL),
	('500Qy00000z08VxIAI', 1, 'closed', '2026-06-05 09:00:34+00', 'record', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:34+00', NULL, NULL),
	('500Qy00000z08VxIAI', 2, 'closed', '2026-06-05 09:00:34+00', 'lookup', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:34+00', NULL, NULL),
	('500Qy00000z08VxIAI', 3, 'passed', '2026-06-05 09:00:34+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000z08VxIAI', 4, 'closed', '2026-06-05 09:00:34+00', 'reconcile', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:34+00', NULL, NULL),
	('500Qy00000bJrK0IAK', 1, 'closed', '2026-06-05 09:00:40+00', 'record', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:40+00', NULL, NULL),
	('500Qy00000bJrK0IAK', 2, 'closed', '2026-06-05 09:00:40+00', 'lookup', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:40+00', NULL, NULL),
	('500Qy00000bJrK0IAK', 3, 'passed', '2026-06-05 09:00:40+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000Dda83IAB', 1, 'closed', '2026-06-05 09:00:43+00', 'record', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:43+00', NULL, NULL),
	('500Qy00000Dda83IAB', 2, 'closed', '2026-06-05 09:00:43+00', 'lookup', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:43+00', NULL, NULL),
	('500Qy00000Dda83IAB', 3, 'passed', '2026-06-05 09:00:43+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000bJrK0IAK', 4, 'closed', '2026-06-05 09:00:40+00', 'reconcile', NULL, '005Qy00000Uufq7IAB', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:40+00', NULL, NULL),
	('500Qy00000Dda83IAB', 4, 'closed', '2026-06-05 09:00:43+00', 'reconcile', NULL, '005Qy000007EOeAIAW', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:43+00', NULL, NULL),
	('500Qy00000pxIw6IAE', 1, 'closed', '2026-06-05 09:00:47+00', 'record', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:47+00', NULL, NULL),
	('500Qy00000pxIw6IAE', 2, 'closed', '2026-06-05 09:00:47+00', 'lookup', NULL, '005Qy00000GHEE1IAP', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:47+00', NULL, NULL),
	('500Qy00000pxIw6IAE', 3, 'passed', '2026-06-05 09:00:47+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0'),
	('500Qy00000SH1k9IAD', 1, 'closed', '2026-06-05 09:00:47+00', 'record', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:47+00', NULL, NULL),
	('500Qy00000SH1k9IAD', 2, 'closed', '2026-06-05 09:00:47+00', 'lookup', NULL, '005Qy00000sax24IAA', 'closed_by', NULL, true, 'closed', false, '2026-06-05 09:00:47+00', NULL, NULL),
	('500Qy00000SH1k9IAD', 3, 'passed', '2026-06-05 09:00:47+00', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, 'f391a2b0');
INSERT INTO public.gate VALUES
	(1, 20, false, 500, '2026-06-05 09:00:44.809536+00', 17.333333333333314, false, 5, NULL, false, 0, '2026-06-05 09:00:48.877246+00', '2026-06-01 09:00:02.887828+00', '2026-06-01 08:30:00+00', '2026-06-01 09:00:22+00', '{"workforce_fields": {"id": "Id", "agentid": "Agent.Id", "mail": "Agent.Email", "priority": "Priority"}, "ignored_agents": ["005Qy000003mB6YIAU"], "case_filter": "Priority != ''Low''"}', false, NULL, NULL, 2, false, '2026-06-05 09:00:29.143611+00', '2026-06-05 09:00:33.327909+00', '2026-06-05 09:00:43.689867+00', NULL, NULL, 'HTTP 503: Scripted failure', 503, 0, NULL);
INSERT INTO public.jobs VALUES
	(1349, 'caserelay.callout', 30, 2, 1, '2026-06-05 09:30:43.689867+00', NULL, NULL, false, '2026-06-05 09:30:43.689867+00'),
	(1452, 'caserelay.callout', 32, 7, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:47.826663+00'),
	(1468, 'caserelay.callout', 33, 2, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:48.477246+00'),
	(1425, 'caserelay.history', 0, 0, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:48.650352+00'),
	(1471, 'caserelay.writeback', 0, 0, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:48.654302+00'),
	(1472, 'caserelay.fields', 0, 0, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:48.654302+00'),
	(1473, 'caserelay.mirror', 0, 0, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:48.654302+00'),
	(1458, 'caserelay.backfill', 5, 1, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:48.766419+00'),
	(1474, 'caserelay.lookup', 0, 0, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:48.754302+00'),
	(1456, 'caserelay.reseal', 0, 0, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:48.851492+00'),
	(1475, 'caserelay.on_case_closed', 0, 4, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:48.899325+00'),
	(1463, 'caserelay.users', 0, 0, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:49.103726+00'),
	(1467, 'caserelay.resend requests', 0, 0, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:49.328639+00'),
	(1469, 'caserelay.recover_keys', 0, 0, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:49.515709+00'),
	(1470, 'caserelay.proof', 0, 0, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:49.515709+00'),
	(1448, 'caserelay.totals', 0, 0, 0, NULL, 1711079476203564644, '2026-06-05 09:01:05.927331+00', false, '2026-06-05 09:00:47.483386+00'),
	(1419, 'caserelay.reconcile', 0, 0, 0, NULL, 3055283052491754536, '2026-06-05 09:01:05.927331+00', false, '2026-06-05 09:00:46.443367+00'),
	(1358, 'caserelay.callout', 31, 2, 0, NULL, 4489821170790787881, '2026-06-05 09:01:05.927331+00', false, '2026-06-05 09:00:44.845119+00'),
	(1479, 'caserelay.callout', 21, 2, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:49.105775+00'),
	(790, 'caserelay.second look', 0, 0, 0, '2026-06-05 09:01:07.615067+00', NULL, NULL, false, '2026-06-05 09:01:07.615067+00'),
	(799, 'caserelay.mirror retention', 0, 0, 0, '2026-06-05 10:00:08.166199+00', NULL, NULL, false, '2026-06-05 10:00:08.166199+00'),
	(806, 'caserelay.retention', 0, 0, 0, '2026-06-05 10:00:08.867052+00', NULL, NULL, false, '2026-06-05 10:00:08.867052+00'),
	(808, 'caserelay.log retention', 0, 0, 0, '2026-06-05 10:00:08.954927+00', NULL, NULL, false, '2026-06-05 10:00:08.954927+00'),
	(1062, 'tests.db.release_0_1_0.plugin.AddWalk', 2, 5, 0, NULL, NULL, NULL, false, '2026-06-05 09:00:51.111776+00'),
	(1072, 'tests.db.release_0_1_0.plugin.AddInAnHour', 3, 5, 0, '2026-06-05 10:00:21.324662+00', NULL, NULL, false, '2026-06-05 10:00:21.324662+00'),
	(1233, 'caserelay.callout', 28, 2, 2, '2026-06-05 09:09:15.296505+00', NULL, NULL, false, '2026-06-05 09:09:15.296505+00'),
	(1051, 'tests.db.release_0_1_0.plugin.AddBatch', 1, 5, 0, NULL, 896480545874494225, '2026-06-05 09:01:05.927331+00', false, '2026-06-05 09:00:20.920311+00'),
	(1300, 'caserelay.callout', 29, 6, 2, '2026-06-05 15:00:40.346608+00', NULL, NULL, false, '2026-06-05 15:00:40.346608+00');
INSERT INTO public.links VALUES
	(1, 2, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(1, 0, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{"sum": 500}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-05 09:00:20.37935+00', '2026-06-05 09:00:20.491757+00', NULL),
	(1, 1, 'tests.db.release_0_1_0.plugin.AddBatch', 'batch', '{"count":50}', '{}', NULL, 2, 20, 50, 0, 0, NULL, '2026-06-05 09:00:20.491757+00', NULL, NULL),
	(2, 2, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(2, 0, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{"sum": 500}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-05 09:00:20.989327+00', '2026-06-05 09:00:21.022328+00', NULL),
	(2, 1, 'tests.db.release_0_1_0.plugin.AddWalk', 'ouroboros', '{"count":35}', '{}', '9', 1, 10, NULL, 0, 0, NULL, '2026-06-05 09:00:21.022328+00', NULL, NULL),
	(3, 2, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(3, 0, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{"sum": 500}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-05 09:00:21.296432+00', '2026-06-05 09:00:21.324662+00', NULL),
	(3, 1, 'tests.db.release_0_1_0.plugin.AddInAnHour', 'schedulable', '{"number":7}', '{}', '"2026-06-05T10:00:21.324662+00:00"', 0, 0, NULL, 0, 0, NULL, '2026-06-05 09:00:21.324662+00', NULL, NULL),
	(4, 2, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{}', NULL, 0, 0, NULL, 0, 0, NULL, NULL, NULL, NULL),
	(4, 0, 'tests.db.release_0_1_0.plugin.Double', 'queueable', '{}', '{"sum": 500}', NULL, 0, 0, NULL, 0, 0, NULL, '2026-06-05 09:00:21.524871+00', '2026-06-05 09:00:21.657427+00', NULL),
	(4, 1, 'tests.db.release_0_1_0.plugin.AddOrFail', 'queueable', '{"number":9}', '{}', NULL, 0, 0, NULL, 1, 0, 'ValueError: told to fail', '2026-06-05 09:00:21.657427+00', NULL, '2026-06-05 09:00:21.862675+00'),
	(5, 0, 'caserelay.backfill', 'ouroboros', '{"since":"2026-05-22T09:00:00Z","until":"2026-05-23T09:00:00Z"}', '{}', '{"since": "2026-05-22T11:00:00Z", "until": "2026-06-05T09:00:22.307954Z", "after_id": "500Qy00000tPWTiIAO", "width": null, "by_case": false}', 1, 2, 4, 0, 0, NULL, '2026-06-05 09:00:22.307954+00', NULL, NULL);
INSERT INTO public.lookups VALUES
	(125, '500Qy000004akYCIAY', 'record', '2026-06-05 09:00:48.940856+00', false);
INSERT INTO public.periodic_jobs VALUES
	('second look', NULL, false, NULL, '2026-06-05 09:00:07.615067+00', '2026-06-05 09:00:07.615067+00', NULL),
	('totals', '["settle", "500Qy00000ExPB2IAN"]', false, NULL, '2026-06-05 09:00:46.414689+00', '2026-06-05 09:00:47.483386+00', NULL),
	('mirror retention', NULL, false, NULL, '2026-06-05 09:00:08.166199+00', '2026-06-05 09:00:08.166199+00', NULL),
	('reseal', NULL, false, NULL, '2026-06-05 09:00:47.851492+00', '2026-06-05 09:00:47.851492+00', NULL),
	('retention', NULL, false, NULL, '2026-06-05 09:00:08.867052+00', '2026-06-05 09:00:08.867052+00', NULL),
	('reconcile', '{"since": "2026-06-05T09:00:08Z", "until": "2026-06-05T09:00:46.266192Z", "after_id": "500Qy00000rH7z5IAC", "width": null, "by_case": false}', false, NULL, '2026-06-05 09:00:45.029546+00', '2026-06-05 09:00:46.443367+00', NULL),
	('log retention', NULL, false, NULL, '2026-06-05 09:00:08.954927+00', '2026-06-05 09:00:08.954927+00', NULL),
	('users', NULL, false, NULL, '2026-06-05 09:00:48.103726+00', '2026-06-05 09:00:48.103726+00', NULL),
	('resend requests', NULL, false, NULL, '2026-06-05 09:00:48.328639+00', '2026-06-05 09:00:48.328639+00', NULL),
	('recover_keys', NULL, false, NULL, '2026-06-05 09:00:48.515709+00', '2026-06-05 09:00:48.515709+00', NULL),
	('proof', NULL, false, NULL, '2026-06-05 09:00:48.515709+00', '2026-06-05 09:00:48.515709+00', NULL),
	('writeback', NULL, false, NULL, '2026-06-05 09:00:48.554302+00', '2026-06-05 09:00:48.554302+00', NULL),
	('fields', NULL, false, NULL, '2026-06-05 09:00:48.554302+00', '2026-06-05 09:00:48.554302+00', NULL),
	('mirror', NULL, false, NULL, '2026-06-05 09:00:48.554302+00', '2026-06-05 09:00:48.554302+00', NULL),
	('history', NULL, false, NULL, '2026-06-05 09:00:46.650352+00', '2026-06-05 09:00:46.650352+00', NULL),
	('lookup', NULL, false, NULL, '2026-06-05 09:00:48.554302+00', '2026-06-05 09:00:48.554302+00', NULL);
INSERT INTO public.proven_days VALUES
	('2026-06-05', 'UTC', '2026-06-05 00:00:00+00', '2026-06-06 00:00:00+00', true, false, NULL, '2026-06-05 09:00:46.20199+00', 'e2c138eed9ed66bf'),
	('2026-06-02', 'UTC', '2026-06-02 00:00:00+00', '2026-06-03 00:00:00+00', true, false, '2026-06-04 09:00:04.737815+00', '2026-06-04 09:00:02.293824+00', '6ce2747e6d35156f'),
	('2026-06-03', 'UTC', '2026-06-03 00:00:00+00', '2026-06-04 00:00:00+00', true, false, '2026-06-04 09:00:05.39086+00', '2026-06-04 09:00:03.694305+00', '5dcc85187748cd24'),
	('2026-06-04', 'UTC', '2026-06-04 00:00:00+00', '2026-06-05 00:00:00+00', true, false, '2026-06-05 09:00:03.966452+00', '2026-06-05 09:00:03.977817+00', 'ddacbe0fc0a35dfb'),
	('2026-06-01', 'UTC', '2026-06-01 00:00:00+00', '2026-06-02 00:00:00+00', true, true, '2026-06-04 09:00:04.265116+00', '2026-06-05 09:00:09.230608+00', '08bb83bf7111c09d'),
	('2026-05-22', 'UTC', '2026-05-22 00:00:00+00', '2026-05-23 00:00:00+00', true, true, '2026-06-05 09:00:28.462856+00', '2026-06-05 09:00:30.771798+00', '2205b7653aea447c');
INSERT INTO public.pruned_totals VALUES
	('2026-06-01', '005Qy00000GHEE1IAP', 'delivered', 1),
	('2026-06-01', '005Qy00000GHEE1IAP', 'possibly_doubled', 1),
	('2026-06-01', '005Qy00000sax24IAA', 'cancelled', 1),
	('2026-06-01', '005Qy000007EOeAIAW', 'delivered', 1),
	('2026-06-01', '005Qy00000Uufq7IAB', 'late', 1),
	('2026-06-01', '005Qy00000Uufq7IAB', 'ignored', 1),
	('2026-06-01', '005Qy00000Uufq7IAB', 'ignored:ignored_status', 1),
	('2026-06-01', '005Qy00000GHEE1IAP', 'ignored', 1),
	('2026-06-01', '005Qy00000GHEE1IAP', 'ignored:filtered', 1),
	('2026-06-01', '005Qy000003mB6YIAU', 'ignored', 1),
	('2026-06-01', '005Qy000003mB6YIAU', 'ignored:ignored_agent', 1),
	('2026-05-22', '005Qy00000sax24IAA', 'ignored', 1),
	('2026-05-22', '005Qy00000sax24IAA', 'ignored:too_old', 1),
	('2026-05-22', '005Qy00000Uufq7IAB', 'ignored', 1),
	('2026-05-22', '005Qy00000Uufq7IAB', 'ignored:too_old', 1);
INSERT INTO public.schedules VALUES
	('tests.db.release_0_2_0.plugin.nightly', '0 2 * * *', '2026-06-06 02:00:00+00');
INSERT INTO public.sessions VALUES
	('d75f61af22ee7643099cf24145b1a8bc987742201598a0d49e94bef469fe013f', 'db87b535cc9bef87b25373c7d19f2e7e44f995375c81abafa58737f93ff501f7', '2026-06-05 21:00:29.584853+00', NULL);
INSERT INTO public.tokens VALUES
	('viewer', 'viewer', 'db87b535cc9bef87b25373c7d19f2e7e44f995375c81abafa58737f93ff501f7', '2026-06-05 09:00:29.584853+00', NULL),
	('night shift', 'operator', '363f425175b4a8429889577a9b978b054c2fbb621bf7e4d5ef9ad32e6313ab8c', '2026-06-05 09:00:29.584853+00', NULL);
INSERT INTO public.unrecorded_closures VALUES
	('500Qy00000RSSIVIA5', '2026-06-01 10:00:08+00', '00001011', '005Qy000003mB6YIAU', 'ignored', 'ignored_agent', false),
	('500Qy000003mB6YIAU', '2026-06-01 10:00:08+00', '00001012', '005Qy00000GHEE1IAP', 'missing', NULL, true),
	('500Qy000009Mn8nIAC', '2026-06-04 09:00:10+00', '00001017', '005Qy000003mB6YIAU', 'ignored', 'ignored_agent', false),
	('500Qy00000X34KkIAJ', '2026-06-04 09:00:10+00', '00001016', '005Qy00000GHEE1IAP', 'ignored', 'ignored_status', false),
	('500Qy00000cdgMzIAI', '2026-06-04 10:00:06+00', '00001021', '005Qy000003mB6YIAU', 'ignored', 'ignored_agent', false),
	('500Qy00000lgVwqIAE', '2026-06-04 09:00:10+00', '00001018', '005Qy00000Uufq7IAB', 'ignored', 'filtered', false),
	('500Qy00000ExPB2IAN', '2026-06-04 10:00:06+00', '00001022', '005Qy00000Uufq7IAB', 'missing', NULL, false);
INSERT INTO public.users VALUES
	('005Qy00000lgVwqIAE', 'Standard', 'No Mail', NULL),
	('005Qy00000ujLWhIAM', NULL, NULL, NULL),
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
	('005Qy00000yBZ4JIAW', 'Standard', 'Agent 07', 'agent.07@example.com'),
	('005Qy00000IPcieIAD', 'CspLitePortal', 'Customer 01', 'customer.01@example.com');
INSERT INTO public.workers VALUES
	('host:17288:dc22', '["caserelay.backfill", "caserelay.callout", "caserelay.fields", "caserelay.history", "caserelay.log retention", "caserelay.lookup", "caserelay.mirror", "caserelay.mirror retention", "caserelay.on_case_closed", "caserelay.proof", "caserelay.reconcile", "caserelay.recover_keys", "caserelay.reseal", "caserelay.resend requests", "caserelay.retention", "caserelay.second look", "caserelay.totals", "caserelay.users", "caserelay.writeback", "tests.db.release_0_1_0.plugin.AddBatch", "tests.db.release_0_1_0.plugin.AddInAnHour", "tests.db.release_0_1_0.plugin.AddOrFail", "tests.db.release_0_1_0.plugin.AddWalk", "tests.db.release_0_1_0.plugin.Double", "tests.db.release_0_2_0.plugin.nightly"]', '2026-06-05 09:01:05.927331+00', '2026-06-05 09:00:07.122811+00');
SELECT pg_catalog.setval('public.audit_id_seq', 26, true);
SELECT pg_catalog.setval('public.callouts_id_seq', 33, true);
SELECT pg_catalog.setval('public.chains_id_seq', 5, true);
SELECT pg_catalog.setval('public.events_id_seq', 130, true);
SELECT pg_catalog.setval('public.jobs_id_seq', 1540, true);
SELECT pg_catalog.setval('public.lookups_id_seq', 125, true);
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
ALTER TABLE ONLY public.day_totals
    ADD CONSTRAINT day_totals_pkey PRIMARY KEY (day, agent_id, name);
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
ALTER TABLE ONLY public.proven_days
    ADD CONSTRAINT proven_days_pkey PRIMARY KEY (day);
ALTER TABLE ONLY public.pruned_totals
    ADD CONSTRAINT pruned_totals_pkey PRIMARY KEY (day, agent_id, name);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.unrecorded_closures
    ADD CONSTRAINT unrecorded_closures_pkey PRIMARY KEY (case_id, closed_at);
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
CREATE INDEX callouts_to_wake ON public.callouts USING btree (id) WHERE (wake_at IS NOT NULL);
CREATE INDEX callouts_undelivered ON public.callouts USING btree (state, source, closed_at) WHERE (state <> 'delivered'::text);
CREATE INDEX chains_state ON public.chains USING btree (state, finished_at);
CREATE INDEX events_case ON public.events USING btree (case_id);
CREATE INDEX events_case_number ON public.events USING btree (case_number) WHERE (verdict = ANY (ARRAY['ignored'::text, 'lookup'::text, 'unreadable'::text]));
CREATE INDEX facts_at ON public.facts USING btree (at);
CREATE UNIQUE INDEX jobs_owner ON public.jobs USING btree (ref, name);
CREATE INDEX jobs_ready ON public.jobs USING btree (lane, tries, id) WHERE ((due_at IS NULL) AND (claim IS NULL));
CREATE INDEX jobs_running ON public.jobs USING btree (claim) WHERE (claim IS NOT NULL);
CREATE INDEX jobs_scheduled ON public.jobs USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE UNIQUE INDEX tokens_digest ON public.tokens USING btree (digest);
CREATE INDEX unrecorded_closures_fate ON public.unrecorded_closures USING btree (fate, closed_at);
