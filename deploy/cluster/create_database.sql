-- Patroni runs this once, when it makes the cluster.
\set ON_ERROR_STOP on
\getenv password TILL_PASSWORD
CREATE ROLE till LOGIN CREATEROLE PASSWORD :'password';
-- The owner's commands act in the roles that its migrations make.
ALTER ROLE till SET createrole_self_grant = 'set, inherit';
CREATE DATABASE till OWNER till;
