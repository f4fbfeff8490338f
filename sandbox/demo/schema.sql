SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.is_key_revoked(key_id text) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
    BEGIN
        RETURN EXISTS (SELECT FROM merchants_apikey WHERE id = key_id AND revoked_at IS NOT NULL);
    END
$$;
CREATE FUNCTION public.pause_ledger_writers() RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
    BEGIN LOCK TABLE ledger_journal, ledger_entry IN SHARE MODE; END
$$;
CREATE FUNCTION public.pgtrigger_amount_is_final_34576() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': amount, basis_points, sales_held_before, release_date cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_answer_is_final_87413() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': status, body cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_0a556() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_1081b() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_17d28() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_241f8() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_25eb8() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_37b86() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_4d2c8() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_68284() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_6cb61() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_73715() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_76eaf() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_8bd74() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_99ff3() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_a040b() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_a1f55() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_af900() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_afcfb() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_b6199() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_cdfc0() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_append_only_d6e26() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_author_is_final_09d4a() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': given_by, access_from, is_by_staff cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_booking_is_final_086f5() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': account_id, booked_on, currency, amount, page_closing cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_books_keep_their_meaning_1d9df() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': id, currency, funding cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_bytes_are_final_17b3a() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': sha256 cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_bytes_are_final_b8ae0() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': sha256 cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_bytes_are_final_c0b01() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': sha256 cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_call_is_final_15764() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': acquirer_id, type, reference, amount cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_call_is_final_d3710() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': merchant_id, payment_id, acquirer_id, type, purpose, bank_key cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_capture_is_final_45414() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': amount_authorized, amount_captured, tip, fee, fee_tax, captured_at, business_date cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_card_is_final_46708() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': token cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_case_is_final_a0bde() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': merchant_id, payment_id, currency cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_cleared_once_d244e() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': cleared_at, entry_id, amount, fee cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_contents_are_final_6cc46() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': path, batch_id, sales_count, sales_total, refunds_count, refunds_total, shard, number cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_contents_are_final_a5668() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': path, bank_id, number, effective_date, count, total cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_contents_are_final_a6f55() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': path, batch_id, sales_count, sales_total, refunds_count, refunds_total, parts_count cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_dated_in_an_open_period_4aac5() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    
                    NEW.book_date := greatest(
                        NEW.book_date, (SELECT max(through) + 1 FROM ledger_periodlock)
                    );
                    RETURN NEW;
                
                END;
            $$;
CREATE FUNCTION public.pgtrigger_dated_once_55166() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': business_date cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_decided_once_4d71a() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': decided_by_id, decided_at cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_decided_once_8380a() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': approved_by_id, approved_at, declined_by_id cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_details_are_final_63870() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': merchant_id, holder, bank_code, number, proposed_by_id cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_details_are_final_a5a17() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': currency, holder, bank_code, number, company_id, proposed_by_id, sftp_url, sftp_host_key, sftp_secret cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_event_is_final_36902() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': acquirer_id, reference, document cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_fee_booked_once_db956() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': fee_booked_at, entry_id, amount, fee cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_finding_is_final_34d06() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': number, merchant_id, amount_posted cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_has_entries_df552() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    
                    IF NOT EXISTS (SELECT FROM ledger_entry WHERE journal_id = NEW.id) THEN
                        RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': a journal needs entries';
                    END IF;
                    RETURN NULL;
                
                END;
            $$;
CREATE FUNCTION public.pgtrigger_in_one_deposit_592b4() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': deposit_id cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_joins_an_open_batch_677b2() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    
                    PERFORM FROM settlement_batch
                    WHERE id = NEW.batch_id AND closed_at IS NULL FOR KEY SHARE;
                    IF NOT FOUND THEN RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': a closed batch takes no part'; END IF;
                    RETURN NEW;
                
                END;
            $$;
CREATE FUNCTION public.pgtrigger_leaves_a_pruned_key_f1df8() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    INSERT INTO payments_prunedkey (merchant_id, key_digest, fingerprint, payment_id) VALUES (OLD.merchant_id, OLD.key_digest, OLD.fingerprint, OLD.payment_id); RETURN NULL;
                END;
            $$;
CREATE FUNCTION public.pgtrigger_legal_moves_39b77() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_legal_moves_64595() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_legal_moves_806d1() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_legal_moves_8ec17() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_legal_moves_dd695() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_legal_moves_e8993() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_legal_moves_ff9bf() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_line_is_frozen_7fcae() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': part_id, merchant_id, kind, source_id, provider_ref, currency, amount, tip, business_date cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_matched_once_6ae3b() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': matched_by, difference cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_matched_once_d4024() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': matched_line_id cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_met_once_bc576() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': entry_id, amount, fee cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_movement_is_final_2ab7b() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': kind, store_id, acquirer_id, deposit_id, currency, expected_on cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_075ea() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_08d1e() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_0bac4() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_0f324() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_0f386() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_0feba() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_28096() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_2a38f() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_3ed8e() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_44196() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_5fdf1() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_6d208() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_8350e() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_8b2c0() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_8e0ff() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_9db84() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_a1b5f() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_b2aaf() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_c3c12() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_c8f91() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_cad55() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_d2e41() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_e31d9() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_eb540() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_eb90c() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_deleted_fdd64() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_never_reopens_6b9b6() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': closed_at cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_order_is_final_00ddd() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': id, merchant_id, payment_id, currency, amount, tip cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_order_is_final_2ac76() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': id, merchant_id, currency, amount cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_order_is_final_98819() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': deposit_id, file_id, account_id, reference cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_original_is_final_0513b() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': acquirer_id, path, sha256, refusal cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_outcome_is_final_da5ac() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': status, amount, amount_to_reverse, tip, most_capturable, provider_ref cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_payout_is_final_45f9f() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': payout, other_fees cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_posted_once_3f346() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    IF NEW.status = 'unbooked' AND EXISTS (
    SELECT FROM ledger_journal JOIN ledger_reversal ON original_id = ledger_journal.id
    WHERE source_id = OLD.id AND kind = 'adjustment_cleared'
) THEN RETURN NULL; END IF; RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': status, payment_id, refund_id, earlier_journal_id, booked_to_id cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_proposal_is_final_972ae() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': kind, summary, reason, merchant_id, payment_id, acquirer_id, currency, amount, debit, credit, exception_id, deposit_id, bank_entry_id, manual_journal_id, proposed_by_id cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_proposal_is_final_ef7ae() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': exception_id, amount, account, proposed_by_id cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_queued_for_funding_a6d78() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    INSERT INTO ledger_unfundedjournal (journal_id) VALUES (NEW.id); RETURN NULL;
                END;
            $$;
CREATE FUNCTION public.pgtrigger_rebuilt_once_6ac44() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': outcome, payment_id, attempt_id cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_received_once_8c6bd() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': amount_received cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_release_is_final_896eb() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': release_began_at cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_resolved_once_16ebe() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': resolved_at, resolved_by, resolution, is_resolved_by_till cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_revived_within_capture_561a5() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                DECLARE most bigint;
                BEGIN
                    
            SELECT amount_captured + (SELECT coalesce(sum(amount), 0) FROM payments_attempt WHERE (payment_id, raw_code) = (NEW.payment_id, 'refund_remade')) INTO most FROM payments_payment
            WHERE (id, merchant_id, currency) = (NEW.payment_id, NEW.merchant_id, NEW.currency)
            FOR NO KEY UPDATE;
            IF coalesce(most, 0) < (
                SELECT sum(amount - amount_unposted) FROM payments_refund
                WHERE payment_id = NEW.payment_id AND state <> 'failed'
            ) THEN
                RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': refunds exceed the capture';
            END IF;
            RETURN NULL;
        
                END;
            $$;
CREATE FUNCTION public.pgtrigger_row_is_final_a35a7() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': result_id, kind, reference, currency, amount, fee cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_settled_once_d9c8d() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    IF NEW.status = 'exception' AND NEW.journal_id IS NULL AND EXISTS (
    SELECT FROM settlement_reopening WHERE (line_id, journal_id) = (OLD.id, OLD.journal_id)
) THEN RETURN NULL; END IF; RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': amount_posted, fee_posted, difference_to, journal_id cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_snapshot_is_final_1779e() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': type, sequence, body cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_starts_at_default_2e578() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': a new row starts as writing';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_starts_at_default_8c78c() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': a new row starts as due';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_starts_at_default_9a429() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': a new row starts as writing';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_starts_at_default_a6fa0() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': a new row starts as pending';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_starts_at_default_ab17c() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': a new row starts as writing';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_starts_at_default_e10f0() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': a new row starts as proposed';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_starts_at_default_e3efe() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': a new row starts as created';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_stays_settled_a565e() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    IF NEW.status = 'exception' AND NEW.journal_id IS NULL AND EXISTS (
    SELECT FROM settlement_reopening WHERE (line_id, journal_id) = (OLD.id, OLD.journal_id)
) OR (OLD.status, NEW.status) = ('returned', 'settled') AND EXISTS (
    SELECT FROM ledger_journal JOIN ledger_reversal ON original_id = ledger_journal.id
    WHERE source_id = OLD.source_id AND kind IN ('capture_failed', 'refund_failed')
) THEN RETURN NULL; END IF; RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': status cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_stays_with_its_acquirer_cd9d3() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': acquirer_id cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_stray_is_final_eda76() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': result_id, kind, their_id, amount_posted, fee_posted, amount_rejected cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_sums_are_final_3a68a() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': merchant_id, acquirer_id, funding_date, number, sales, refunds, fees, tax, chargebacks, adjustments, reserve_held, reserve_released, brought_forward cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_sums_are_final_78c19() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': merchant_id, source_id, due_date, sales, refunds, fees, tax, chargebacks, adjustments, reserve_held, reserve_released, brought_forward cannot change';
                END;
            $$;
CREATE FUNCTION public.pgtrigger_whole_and_balanced_9ee45() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                
                BEGIN
                    
                    IF EXISTS (
                        SELECT FROM added GROUP BY journal_id, currency HAVING sum(amount) <> 0
                    ) THEN
                        RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': a journal must balance in each currency';
                    END IF;
                    IF EXISTS (
                        SELECT FROM added GROUP BY journal_id, merchant_id
                        HAVING count(*) <> (
                            SELECT count(*) FROM ledger_entry WHERE journal_id = added.journal_id
                        ) OR NOT EXISTS (
                            SELECT FROM ledger_journal WHERE id = added.journal_id
                            AND merchant_id IS NOT DISTINCT FROM added.merchant_id
                        )
                    ) THEN
                        RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': a journal is written whole, for one store';
                    END IF;
                    RETURN NULL;
                
                END;
            $$;
CREATE FUNCTION public.pgtrigger_within_capture_8fabd() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
                DECLARE most bigint;
                BEGIN
                    
            SELECT amount_captured - amount_disputed - amount_unposted INTO most FROM payments_payment
            WHERE (id, merchant_id, currency) = (NEW.payment_id, NEW.merchant_id, NEW.currency)
            FOR NO KEY UPDATE;
            IF coalesce(most, 0) < (
                SELECT sum(amount - amount_unposted) FROM payments_refund
                WHERE payment_id = NEW.payment_id AND state <> 'failed'
            ) THEN
                RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': refunds exceed the capture';
            END IF;
            RETURN NULL;
        
                END;
            $$;
CREATE FUNCTION public.require_one_row(matched bigint, table_name text) RETURNS void
    LANGUAGE plpgsql
    AS $$ BEGIN
    IF matched <> 1 THEN
        RAISE no_data_found USING MESSAGE = 'The row to update is not in ' || table_name || '.';
    END IF;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.acquirers_acquirer (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    name character varying(255) NOT NULL,
    connector character varying NOT NULL,
    url character varying(2000) NOT NULL,
    options jsonb NOT NULL,
    secret text NOT NULL,
    webhook_secret text NOT NULL,
    tls_trusted text NOT NULL,
    tls_identity text NOT NULL,
    overcapture_basis_points integer NOT NULL,
    longest_hold_life interval NOT NULL,
    max_calls_in_flight integer NOT NULL,
    bars_cancelled_keys boolean NOT NULL,
    remembers_declines boolean NOT NULL,
    reverses boolean NOT NULL,
    longest_delay interval NOT NULL,
    key_retention interval NOT NULL,
    skipped_until timestamp with time zone,
    report_secret text NOT NULL,
    webhook_password text NOT NULL,
    token_formats character varying(255) DEFAULT ''::character varying NOT NULL,
    unknown_until timestamp with time zone,
    CONSTRAINT acquirer_id_is_a_slug CHECK (((id)::text ~ '^[\w-]+$'::text)),
    CONSTRAINT acquirers_acquirer_max_calls_in_flight_check CHECK ((max_calls_in_flight >= 0)),
    CONSTRAINT acquirers_acquirer_overcapture_basis_points_check CHECK ((overcapture_basis_points >= 0)),
    CONSTRAINT unknown_holds_can_be_released CHECK ((bars_cancelled_keys OR remembers_declines OR reverses))
);
CREATE TABLE public.acquirers_reader (
    terminal_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    reference character varying NOT NULL,
    label character varying NOT NULL,
    paired_by character varying NOT NULL,
    paired_at timestamp with time zone NOT NULL,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.acquirers_route (
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    backup_id character varying(64) COLLATE pg_catalog."C",
    primary_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT backup_is_another_acquirer CHECK ((NOT (((backup_id)::text = (primary_id)::text) AND (backup_id IS NOT NULL))))
);
CREATE TABLE public.acquirers_tally (
    id bigint NOT NULL,
    second timestamp with time zone NOT NULL,
    calls integer NOT NULL,
    failures integer NOT NULL,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT acquirers_tally_calls_check CHECK ((calls >= 0)),
    CONSTRAINT acquirers_tally_failures_check CHECK ((failures >= 0))
);
ALTER TABLE public.acquirers_tally ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.acquirers_tally_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.auth_group (
    id integer NOT NULL,
    name character varying(150) NOT NULL
);
ALTER TABLE public.auth_group ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.auth_group_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.auth_group_permissions (
    id bigint NOT NULL,
    group_id integer NOT NULL,
    permission_id integer NOT NULL
);
ALTER TABLE public.auth_group_permissions ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.auth_group_permissions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.auth_permission (
    id integer NOT NULL,
    name character varying(255) NOT NULL,
    content_type_id integer NOT NULL,
    codename character varying(100) NOT NULL
);
ALTER TABLE public.auth_permission ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.auth_permission_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.axes_accessattempt (
    id integer NOT NULL,
    user_agent character varying(255) NOT NULL,
    ip_address inet,
    username character varying(255),
    http_accept character varying(1025) NOT NULL,
    path_info character varying(255) NOT NULL,
    attempt_time timestamp with time zone NOT NULL,
    get_data text NOT NULL,
    post_data text NOT NULL,
    failures_since_start integer NOT NULL,
    CONSTRAINT axes_accessattempt_failures_since_start_check CHECK ((failures_since_start >= 0))
);
ALTER TABLE public.axes_accessattempt ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.axes_accessattempt_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.axes_accessattemptexpiration (
    access_attempt_id integer NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.axes_accessfailurelog (
    id integer NOT NULL,
    user_agent character varying(255) NOT NULL,
    ip_address inet,
    username character varying(255),
    http_accept character varying(1025) NOT NULL,
    path_info character varying(255) NOT NULL,
    attempt_time timestamp with time zone NOT NULL,
    locked_out boolean NOT NULL
);
ALTER TABLE public.axes_accessfailurelog ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.axes_accessfailurelog_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.axes_accesslog (
    id integer NOT NULL,
    user_agent character varying(255) NOT NULL,
    ip_address inet,
    username character varying(255),
    http_accept character varying(1025) NOT NULL,
    path_info character varying(255) NOT NULL,
    attempt_time timestamp with time zone NOT NULL,
    logout_time timestamp with time zone,
    session_hash character varying(64) NOT NULL
);
ALTER TABLE public.axes_accesslog ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.axes_accesslog_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.core_lineage (
    id bigint NOT NULL,
    copy character varying NOT NULL,
    vouched_for_by character varying NOT NULL,
    reason text NOT NULL,
    created_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL
);
ALTER TABLE public.core_lineage ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.core_lineage_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.core_restriction (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    kind character varying NOT NULL,
    subject_id character varying NOT NULL,
    is_lifted boolean NOT NULL,
    facts jsonb NOT NULL,
    is_stored boolean NOT NULL
);
CREATE TABLE public.core_sentform (
    token character varying NOT NULL,
    sent_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL
);
CREATE TABLE public.corrections_correction (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    kind character varying NOT NULL,
    state character varying(50) NOT NULL,
    summary text NOT NULL,
    reason text NOT NULL,
    currency character varying(3),
    amount bigint,
    debit character varying,
    credit character varying,
    proposed_at timestamp with time zone NOT NULL,
    decided_at timestamp with time zone,
    acquirer_id character varying(64) COLLATE pg_catalog."C",
    bank_entry_id character varying(64) COLLATE pg_catalog."C",
    decided_by_id bigint,
    deposit_id character varying(64) COLLATE pg_catalog."C",
    exception_id character varying(64) COLLATE pg_catalog."C",
    manual_journal_id character varying(64) COLLATE pg_catalog."C",
    merchant_id character varying(64) COLLATE pg_catalog."C",
    payment_id character varying(64) COLLATE pg_catalog."C",
    proposed_by_id bigint NOT NULL,
    CONSTRAINT correction_is_whole CHECK ((((amount > 0) AND ((kind)::text = 'manual_journal'::text) AND (amount IS NOT NULL) AND (credit IS NOT NULL) AND (currency IS NOT NULL) AND (debit IS NOT NULL) AND (bank_entry_id IS NULL) AND (deposit_id IS NULL) AND (exception_id IS NULL) AND (manual_journal_id IS NULL)) OR (((kind)::text = 'reversal'::text) AND (amount IS NULL) AND (credit IS NULL) AND (currency IS NULL) AND (debit IS NULL) AND (((NOT (exception_id IS NULL)) AND (bank_entry_id IS NULL) AND (deposit_id IS NULL) AND (manual_journal_id IS NULL)) OR ((NOT (deposit_id IS NULL)) AND (bank_entry_id IS NULL) AND (exception_id IS NULL) AND (manual_journal_id IS NULL)) OR ((NOT (bank_entry_id IS NULL)) AND (deposit_id IS NULL) AND (exception_id IS NULL) AND (manual_journal_id IS NULL)) OR ((NOT (manual_journal_id IS NULL)) AND (bank_entry_id IS NULL) AND (deposit_id IS NULL) AND (exception_id IS NULL)))))),
    CONSTRAINT correction_takes_two CHECK (((NOT ((state)::text = 'approved'::text)) OR ((decided_by_id IS NOT NULL) AND (NOT ((decided_by_id = proposed_by_id) AND (decided_by_id IS NOT NULL)))))),
    CONSTRAINT corrections_correction_amount_check CHECK ((amount >= 0))
);
CREATE TABLE public.disputes_attachment (
    id bigint NOT NULL,
    name character varying NOT NULL,
    path character varying NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    dispute_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    answer_number integer DEFAULT 0 NOT NULL,
    CONSTRAINT disputes_attachment_answer_number_check CHECK ((answer_number >= 0))
);
ALTER TABLE public.disputes_attachment ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.disputes_attachment_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.disputes_chargebackrate (
    id bigint NOT NULL,
    month date NOT NULL,
    sales integer NOT NULL,
    chargebacks integer NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT disputes_chargebackrate_chargebacks_check CHECK ((chargebacks >= 0)),
    CONSTRAINT disputes_chargebackrate_sales_check CHECK ((sales >= 0))
);
ALTER TABLE public.disputes_chargebackrate ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.disputes_chargebackrate_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.disputes_dispute (
    due_at timestamp with time zone,
    failures integer NOT NULL,
    last_error character varying NOT NULL,
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    "case" character varying NOT NULL,
    kind character varying NOT NULL,
    state character varying NOT NULL,
    reason_code character varying NOT NULL,
    respond_by timestamp with time zone NOT NULL,
    currency character varying(3) NOT NULL,
    amount bigint NOT NULL,
    amount_debited bigint NOT NULL,
    fee bigint NOT NULL,
    fee_tax bigint NOT NULL,
    answer character varying,
    evidence text NOT NULL,
    answered_by character varying,
    answer_sent_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    charged_back_on date,
    bank_status character varying NOT NULL,
    notice_sequence bigint NOT NULL,
    last_sequence integer NOT NULL,
    emailed_sequence integer NOT NULL,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    payment_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    answer_number integer DEFAULT 0 NOT NULL,
    answer_refusal character varying DEFAULT ''::character varying NOT NULL,
    amount_agreed bigint,
    awaits_review boolean DEFAULT false NOT NULL,
    deadline_is_assumed boolean DEFAULT false NOT NULL,
    foreign_amount bigint,
    foreign_currency character varying(3),
    suggested_evidence text DEFAULT ''::text NOT NULL,
    CONSTRAINT disputes_dispute_amount_agreed_check CHECK ((amount_agreed >= 0)),
    CONSTRAINT disputes_dispute_amount_check CHECK ((amount >= 0)),
    CONSTRAINT disputes_dispute_amount_debited_check CHECK ((amount_debited >= 0)),
    CONSTRAINT disputes_dispute_answer_number_check CHECK ((answer_number >= 0)),
    CONSTRAINT disputes_dispute_emailed_sequence_check CHECK ((emailed_sequence >= 0)),
    CONSTRAINT disputes_dispute_failures_check CHECK ((failures >= 0)),
    CONSTRAINT disputes_dispute_fee_check CHECK ((fee >= 0)),
    CONSTRAINT disputes_dispute_fee_tax_check CHECK ((fee_tax >= 0)),
    CONSTRAINT disputes_dispute_foreign_amount_check CHECK ((foreign_amount >= 0)),
    CONSTRAINT disputes_dispute_last_sequence_check CHECK ((last_sequence >= 0)),
    CONSTRAINT disputes_dispute_notice_sequence_check CHECK ((notice_sequence >= 0))
);
CREATE TABLE public.disputes_moneychange (
    id bigint NOT NULL,
    sequence integer NOT NULL,
    debit bigint NOT NULL,
    fee bigint NOT NULL,
    fee_tax bigint NOT NULL,
    awaits_report boolean NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    dispute_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT disputes_moneychange_sequence_check CHECK ((sequence >= 0))
);
ALTER TABLE public.disputes_moneychange ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.disputes_moneychange_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.disputes_noticeboard (
    due_at timestamp with time zone,
    failures integer NOT NULL,
    last_error character varying NOT NULL,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    listed_at timestamp with time zone,
    CONSTRAINT disputes_noticeboard_failures_check CHECK ((failures >= 0))
);
CREATE TABLE public.django_admin_log (
    id integer NOT NULL,
    action_time timestamp with time zone NOT NULL,
    object_id text,
    object_repr character varying(200) NOT NULL,
    action_flag smallint NOT NULL,
    change_message text NOT NULL,
    content_type_id integer,
    user_id bigint NOT NULL,
    CONSTRAINT django_admin_log_action_flag_check CHECK ((action_flag >= 0))
);
ALTER TABLE public.django_admin_log ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.django_admin_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.django_celery_beat_clockedschedule (
    id integer NOT NULL,
    clocked_time timestamp with time zone NOT NULL
);
ALTER TABLE public.django_celery_beat_clockedschedule ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.django_celery_beat_clockedschedule_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.django_celery_beat_crontabschedule (
    id integer NOT NULL,
    minute character varying(240) NOT NULL,
    hour character varying(96) NOT NULL,
    day_of_week character varying(64) NOT NULL,
    day_of_month character varying(124) NOT NULL,
    month_of_year character varying(64) NOT NULL,
    timezone character varying(63) NOT NULL
);
ALTER TABLE public.django_celery_beat_crontabschedule ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.django_celery_beat_crontabschedule_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.django_celery_beat_intervalschedule (
    id integer NOT NULL,
    every integer NOT NULL,
    period character varying(24) NOT NULL
);
ALTER TABLE public.django_celery_beat_intervalschedule ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.django_celery_beat_intervalschedule_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.django_celery_beat_periodictask (
    id integer NOT NULL,
    name character varying(200) NOT NULL,
    task character varying(200) NOT NULL,
    args text NOT NULL,
    kwargs text NOT NULL,
    queue character varying(200),
    exchange character varying(200),
    routing_key character varying(200),
    expires timestamp with time zone,
    enabled boolean NOT NULL,
    last_run_at timestamp with time zone,
    total_run_count integer NOT NULL,
    date_changed timestamp with time zone NOT NULL,
    description text NOT NULL,
    crontab_id integer,
    interval_id integer,
    solar_id integer,
    one_off boolean NOT NULL,
    start_time timestamp with time zone,
    priority integer,
    headers text NOT NULL,
    clocked_id integer,
    expire_seconds integer,
    CONSTRAINT django_celery_beat_periodictask_expire_seconds_check CHECK ((expire_seconds >= 0)),
    CONSTRAINT django_celery_beat_periodictask_priority_check CHECK ((priority >= 0)),
    CONSTRAINT django_celery_beat_periodictask_total_run_count_check CHECK ((total_run_count >= 0))
);
ALTER TABLE public.django_celery_beat_periodictask ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.django_celery_beat_periodictask_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.django_celery_beat_periodictasks (
    ident smallint NOT NULL,
    last_update timestamp with time zone NOT NULL
);
CREATE TABLE public.django_celery_beat_solarschedule (
    id integer NOT NULL,
    event character varying(24) NOT NULL,
    latitude numeric(9,6) NOT NULL,
    longitude numeric(9,6) NOT NULL
);
ALTER TABLE public.django_celery_beat_solarschedule ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.django_celery_beat_solarschedule_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.django_content_type (
    id integer NOT NULL,
    app_label character varying(100) NOT NULL,
    model character varying(100) NOT NULL
);
ALTER TABLE public.django_content_type ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.django_content_type_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.django_migrations (
    id bigint NOT NULL,
    app character varying(255) NOT NULL,
    name character varying(255) NOT NULL,
    applied timestamp with time zone NOT NULL
);
ALTER TABLE public.django_migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.django_migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.django_session (
    session_key character varying(40) NOT NULL,
    session_data text NOT NULL,
    expire_date timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.exception_numbers
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.funding_bankaccount (
    holder character varying(255) NOT NULL,
    bank_code text NOT NULL,
    number text NOT NULL,
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    is_savings boolean NOT NULL,
    last4 character varying(4) NOT NULL,
    proposed_at timestamp with time zone NOT NULL,
    approved_at timestamp with time zone,
    paused_for character varying,
    approved_by_id bigint,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    proposed_by_id bigint NOT NULL,
    CONSTRAINT account_takes_two CHECK ((NOT ((approved_by_id = proposed_by_id) AND (approved_by_id IS NOT NULL))))
);
CREATE TABLE public.funding_bankentry (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    identity character varying(64) NOT NULL COLLATE pg_catalog."C",
    page_closing bigint,
    booked_on date NOT NULL,
    currency character varying(3) NOT NULL,
    amount bigint NOT NULL,
    bank_reference character varying NOT NULL,
    text text NOT NULL,
    matched_by character varying,
    difference bigint NOT NULL,
    account_id bigint NOT NULL,
    file_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    examined_at timestamp with time zone,
    is_left_to_staff boolean DEFAULT false NOT NULL,
    disputed jsonb
);
CREATE TABLE public.funding_deposit (
    currency character varying(3) NOT NULL,
    sales bigint NOT NULL,
    refunds bigint NOT NULL,
    fees bigint NOT NULL,
    tax bigint NOT NULL,
    chargebacks bigint NOT NULL,
    adjustments bigint NOT NULL,
    reserve_held bigint NOT NULL,
    reserve_released bigint NOT NULL,
    brought_forward bigint NOT NULL,
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    state character varying(50) NOT NULL,
    funding_date date NOT NULL,
    amount bigint NOT NULL,
    amount_received bigint,
    created_at timestamp with time zone NOT NULL,
    last_sequence integer NOT NULL,
    acquirer_id character varying(64) COLLATE pg_catalog."C",
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    confirmed_by character varying,
    number integer DEFAULT 0 NOT NULL,
    CONSTRAINT deposit_adds_up CHECK ((amount = (((((((((sales + 0) + refunds) + fees) + tax) + chargebacks) + adjustments) + reserve_held) + reserve_released) + brought_forward))),
    CONSTRAINT funding_deposit_last_sequence_check CHECK ((last_sequence >= 0)),
    CONSTRAINT funding_deposit_number_check CHECK ((number >= 0)),
    CONSTRAINT only_a_positive_deposit_is_paid_out CHECK (((amount > 0) OR ((state)::text = ANY ((ARRAY['due'::character varying, 'carried'::character varying])::text[])) OR ((acquirer_id IS NOT NULL) AND ((state)::text = 'paid'::text))))
);
CREATE TABLE public.funding_deposititem (
    id bigint NOT NULL,
    currency character varying(3) NOT NULL,
    sales bigint NOT NULL,
    refunds bigint NOT NULL,
    fees bigint NOT NULL,
    tax bigint NOT NULL,
    chargebacks bigint NOT NULL,
    adjustments bigint NOT NULL,
    reserve_held bigint NOT NULL,
    reserve_released bigint NOT NULL,
    brought_forward bigint NOT NULL,
    source_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    reference character varying NOT NULL,
    due_date date NOT NULL,
    acquirer_id character varying(64) COLLATE pg_catalog."C",
    deposit_id character varying(64) COLLATE pg_catalog."C",
    journal_id character varying(64) COLLATE pg_catalog."C",
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    remittance_id character varying(64) COLLATE pg_catalog."C"
);
ALTER TABLE public.funding_deposititem ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.funding_deposititem_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.funding_expectation (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    kind character varying NOT NULL,
    reference character varying(64) NOT NULL COLLATE pg_catalog."C",
    groups character varying[] NOT NULL,
    expected_on date NOT NULL,
    currency character varying(3) NOT NULL,
    amount bigint NOT NULL,
    fee bigint NOT NULL,
    acquirer_id character varying(64) COLLATE pg_catalog."C",
    deposit_id character varying(64) COLLATE pg_catalog."C",
    entry_id character varying(64) COLLATE pg_catalog."C",
    store_id character varying(64) COLLATE pg_catalog."C",
    report_id character varying(64) COLLATE pg_catalog."C",
    fee_booked_at timestamp with time zone
);
CREATE TABLE public.funding_payout (
    id bigint NOT NULL,
    reference character varying(64) NOT NULL COLLATE pg_catalog."C",
    return_code character varying,
    account_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    deposit_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    file_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE public.funding_payout ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.funding_payout_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.funding_payoutbank (
    due_at timestamp with time zone,
    failures integer NOT NULL,
    last_error character varying NOT NULL,
    sftp_url character varying NOT NULL,
    sftp_host_key text NOT NULL,
    sftp_secret text NOT NULL,
    holder character varying(255) NOT NULL,
    bank_code text NOT NULL,
    number text NOT NULL,
    currency character varying NOT NULL,
    company_id character varying(10) NOT NULL,
    CONSTRAINT funding_payoutbank_failures_check CHECK ((failures >= 0))
);
CREATE TABLE public.funding_payoutbankchange (
    id bigint NOT NULL,
    sftp_url character varying NOT NULL,
    sftp_host_key text NOT NULL,
    sftp_secret text NOT NULL,
    holder character varying(255) NOT NULL,
    bank_code text NOT NULL,
    number text NOT NULL,
    company_id character varying(10) NOT NULL,
    currency character varying NOT NULL,
    proposed_at timestamp with time zone NOT NULL,
    approved_at timestamp with time zone,
    approved_by_id bigint,
    declined_by_id bigint,
    proposed_by_id bigint,
    CONSTRAINT payout_bank_takes_two CHECK ((NOT ((approved_by_id = proposed_by_id) AND (approved_by_id IS NOT NULL) AND (proposed_by_id IS NOT NULL))))
);
ALTER TABLE public.funding_payoutbankchange ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.funding_payoutbankchange_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.funding_payoutfile (
    due_at timestamp with time zone,
    failures integer NOT NULL,
    last_error character varying NOT NULL,
    state character varying(50) NOT NULL,
    path character varying,
    sha256 character varying,
    staged_as character varying,
    receipt character varying,
    stopped_by character varying,
    created_at timestamp with time zone NOT NULL,
    sending_at timestamp with time zone,
    submitted_at timestamp with time zone,
    received_at timestamp with time zone,
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    number smallint NOT NULL,
    effective_date date NOT NULL,
    count integer NOT NULL,
    total bigint NOT NULL,
    bank_id character varying NOT NULL,
    downloaded_at timestamp with time zone,
    upload_name character varying,
    CONSTRAINT funding_payoutfile_count_check CHECK ((count >= 0)),
    CONSTRAINT funding_payoutfile_failures_check CHECK ((failures >= 0)),
    CONSTRAINT funding_payoutfile_number_check CHECK ((number >= 0)),
    CONSTRAINT funding_payoutfile_total_check CHECK ((total >= 0))
);
CREATE TABLE public.funding_replacedday (
    id bigint NOT NULL,
    day date NOT NULL,
    file_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE public.funding_replacedday ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.funding_replacedday_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.funding_reserve (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    currency character varying(3) NOT NULL,
    amount bigint NOT NULL,
    release_date date NOT NULL,
    released_at timestamp with time zone,
    deposit_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    basis_points integer,
    sales_held_before bigint,
    CONSTRAINT funding_reserve_amount_check CHECK ((amount >= 0)),
    CONSTRAINT funding_reserve_basis_points_check CHECK ((basis_points >= 0)),
    CONSTRAINT funding_reserve_sales_held_before_check CHECK ((sales_held_before >= 0))
);
CREATE TABLE public.funding_returnfile (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    name character varying NOT NULL,
    path character varying NOT NULL,
    sha256 character varying NOT NULL,
    received_at timestamp with time zone NOT NULL
);
CREATE TABLE public.funding_statementaccount (
    id bigint NOT NULL,
    name character varying(255) NOT NULL,
    digest character varying(64) NOT NULL COLLATE pg_catalog."C",
    currency character varying(3) NOT NULL,
    covered_from date,
    covered_through date
);
ALTER TABLE public.funding_statementaccount ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.funding_statementaccount_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.funding_statementaccount_stores (
    id bigint NOT NULL,
    statementaccount_id bigint NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE public.funding_statementaccount_stores ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.funding_statementaccount_stores_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.funding_statementfile (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    name character varying NOT NULL,
    path character varying NOT NULL,
    sha256 character varying NOT NULL,
    format character varying NOT NULL,
    faults text NOT NULL,
    received_at timestamp with time zone NOT NULL
);
CREATE TABLE public.funding_statementpage (
    id bigint NOT NULL,
    closed_on date NOT NULL,
    opening bigint NOT NULL,
    closing bigint NOT NULL,
    account_id bigint NOT NULL,
    file_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE public.funding_statementpage ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.funding_statementpage_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.funding_terms (
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    country character varying NOT NULL,
    delay_days smallint NOT NULL,
    reserve_basis_points integer NOT NULL,
    reserve_days smallint NOT NULL,
    CONSTRAINT funding_terms_delay_days_check CHECK ((delay_days >= 0)),
    CONSTRAINT funding_terms_reserve_basis_points_check CHECK ((reserve_basis_points >= 0)),
    CONSTRAINT funding_terms_reserve_days_check CHECK ((reserve_days >= 0))
);
CREATE TABLE public.inbox_inboundevent (
    due_at timestamp with time zone,
    failures integer NOT NULL,
    last_error character varying NOT NULL,
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    reference character varying NOT NULL,
    type character varying NOT NULL,
    document jsonb NOT NULL,
    created_at timestamp with time zone NOT NULL,
    handled_at timestamp with time zone,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT inbox_inboundevent_failures_check CHECK ((failures >= 0))
);
CREATE TABLE public.ledger_daytotal (
    id bigint NOT NULL,
    book_date date NOT NULL,
    currency character varying(3) NOT NULL,
    account character varying NOT NULL,
    kind character varying NOT NULL,
    amount bigint NOT NULL,
    entries bigint NOT NULL,
    merchant_id character varying(64) COLLATE pg_catalog."C",
    CONSTRAINT ledger_daytotal_entries_check CHECK ((entries >= 0))
);
ALTER TABLE public.ledger_daytotal ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.ledger_daytotal_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.ledger_entry (
    id bigint NOT NULL,
    account character varying NOT NULL,
    currency character varying(3) NOT NULL,
    amount bigint NOT NULL,
    merchant_id character varying(64) COLLATE pg_catalog."C",
    journal_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT entry_moves_money CHECK ((NOT (amount = 0)))
);
ALTER TABLE public.ledger_entry ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.ledger_entry_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.ledger_journal (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    acquirer_id character varying(64) COLLATE pg_catalog."C",
    kind character varying NOT NULL,
    source_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    posting_key character varying NOT NULL,
    occurred_at timestamp with time zone NOT NULL,
    book_date date NOT NULL,
    posted_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    counts_in_deposit boolean DEFAULT false NOT NULL,
    merchant_id character varying(64) COLLATE pg_catalog."C"
);
CREATE TABLE public.ledger_periodlock (
    id bigint NOT NULL,
    through date NOT NULL,
    locked_by character varying NOT NULL,
    locked_at timestamp with time zone NOT NULL,
    posted_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL
);
ALTER TABLE public.ledger_periodlock ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.ledger_periodlock_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.ledger_reversal (
    journal_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    cause_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    merchant_id character varying(64) COLLATE pg_catalog."C",
    original_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.ledger_totalsmark (
    id bigint NOT NULL,
    last_entry_id bigint NOT NULL
);
ALTER TABLE public.ledger_totalsmark ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.ledger_totalsmark_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.ledger_unfundedjournal (
    id bigint NOT NULL,
    journal_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE public.ledger_unfundedjournal ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.ledger_unfundedjournal_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.merchants_accessnotice (
    id bigint NOT NULL,
    recipient character varying NOT NULL,
    text text NOT NULL,
    created_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    tried_at timestamp with time zone,
    sent_at timestamp with time zone
);
ALTER TABLE public.merchants_accessnotice ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.merchants_accessnotice_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.merchants_apikey (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    digest character varying(64) NOT NULL COLLATE pg_catalog."C",
    last4 character varying(4) NOT NULL,
    created_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    revoked_at timestamp with time zone,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    terminal_id character varying(64) COLLATE pg_catalog."C",
    issued_by character varying
);
CREATE TABLE public.merchants_feeplan (
    id bigint NOT NULL,
    start_date date NOT NULL,
    basis_points integer NOT NULL,
    fixed bigint NOT NULL,
    chargeback_fee bigint NOT NULL,
    tax_basis_points integer NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    posted_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    CONSTRAINT merchants_feeplan_basis_points_check CHECK ((basis_points >= 0)),
    CONSTRAINT merchants_feeplan_chargeback_fee_check CHECK ((chargeback_fee >= 0)),
    CONSTRAINT merchants_feeplan_fixed_check CHECK ((fixed >= 0)),
    CONSTRAINT merchants_feeplan_tax_basis_points_check CHECK ((tax_basis_points >= 0))
);
ALTER TABLE public.merchants_feeplan ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.merchants_feeplan_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.merchants_membership (
    id bigint NOT NULL,
    role smallint NOT NULL,
    user_id bigint NOT NULL,
    store_id character varying(64) COLLATE pg_catalog."C",
    organisation_id character varying(64) COLLATE pg_catalog."C",
    invited_by character varying,
    CONSTRAINT member_of_one_thing CHECK ((((store_id IS NULL) OR (organisation_id IS NULL)) AND (1 = (
CASE
    WHEN (store_id IS NULL) THEN 1
    ELSE 0
END +
CASE
    WHEN (organisation_id IS NULL) THEN 1
    ELSE 0
END)))),
    CONSTRAINT merchants_membership_role_check CHECK ((role >= 0))
);
ALTER TABLE public.merchants_membership ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.merchants_membership_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.merchants_merchant (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    name character varying(255) NOT NULL,
    status character varying NOT NULL,
    currency character varying(3) NOT NULL,
    funding character varying NOT NULL,
    time_zone character varying(63) NOT NULL,
    cutoff time without time zone NOT NULL,
    shard smallint NOT NULL,
    tip_limit_basis_points integer NOT NULL,
    tip_limit_amount bigint,
    hold_life interval NOT NULL,
    on_expiry character varying NOT NULL,
    max_amount bigint,
    review_amount bigint,
    max_taps_per_card integer NOT NULL,
    max_refunds integer NOT NULL,
    max_refunded bigint,
    max_offline_amount bigint,
    max_offline_total bigint,
    max_offline_age interval NOT NULL,
    chargeback_alert_basis_points integer NOT NULL,
    organisation_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT merchant_id_is_a_slug CHECK (((id)::text ~ '^[\w-]+$'::text)),
    CONSTRAINT merchants_merchant_chargeback_alert_basis_points_check CHECK ((chargeback_alert_basis_points >= 0)),
    CONSTRAINT merchants_merchant_max_amount_check CHECK ((max_amount >= 0)),
    CONSTRAINT merchants_merchant_max_offline_amount_check CHECK ((max_offline_amount >= 0)),
    CONSTRAINT merchants_merchant_max_offline_total_check CHECK ((max_offline_total >= 0)),
    CONSTRAINT merchants_merchant_max_refunded_check CHECK ((max_refunded >= 0)),
    CONSTRAINT merchants_merchant_max_refunds_check CHECK ((max_refunds >= 0)),
    CONSTRAINT merchants_merchant_max_taps_per_card_check CHECK ((max_taps_per_card >= 0)),
    CONSTRAINT merchants_merchant_review_amount_check CHECK ((review_amount >= 0)),
    CONSTRAINT merchants_merchant_shard_check CHECK ((shard >= 0)),
    CONSTRAINT merchants_merchant_tip_limit_amount_check CHECK ((tip_limit_amount >= 0)),
    CONSTRAINT merchants_merchant_tip_limit_basis_points_check CHECK ((tip_limit_basis_points >= 0)),
    CONSTRAINT platform_funding_has_a_payout_format CHECK ((((funding)::text = 'direct'::text) OR ((currency)::text = ANY ((ARRAY['EUR'::character varying, 'USD'::character varying])::text[]))))
);
CREATE TABLE public.merchants_organisation (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    name character varying(255) NOT NULL
);
CREATE TABLE public.merchants_secondfactor (
    id bigint NOT NULL,
    name character varying(64) NOT NULL,
    confirmed boolean NOT NULL,
    key text NOT NULL,
    last_step bigint NOT NULL,
    recovery_digests character varying[] NOT NULL,
    user_id bigint NOT NULL
);
ALTER TABLE public.merchants_secondfactor ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.merchants_secondfactor_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.merchants_terminal (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    name character varying(255) NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    revoked_at timestamp with time zone
);
CREATE TABLE public.merchants_user (
    id bigint NOT NULL,
    password character varying(128) NOT NULL,
    last_login timestamp with time zone,
    is_superuser boolean NOT NULL,
    username character varying(150) NOT NULL,
    first_name character varying(150) NOT NULL,
    last_name character varying(150) NOT NULL,
    email character varying(254) NOT NULL,
    is_staff boolean NOT NULL,
    is_active boolean NOT NULL,
    date_joined timestamp with time zone NOT NULL
);
CREATE TABLE public.merchants_user_groups (
    id bigint NOT NULL,
    user_id bigint NOT NULL,
    group_id integer NOT NULL
);
ALTER TABLE public.merchants_user_groups ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.merchants_user_groups_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE public.merchants_user ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.merchants_user_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.merchants_user_user_permissions (
    id bigint NOT NULL,
    user_id bigint NOT NULL,
    permission_id integer NOT NULL
);
ALTER TABLE public.merchants_user_user_permissions ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.merchants_user_user_permissions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.operations_auditrun (
    id bigint NOT NULL,
    due_at timestamp with time zone,
    failures integer NOT NULL,
    last_error character varying NOT NULL,
    planned_for timestamp with time zone NOT NULL,
    began_at timestamp with time zone,
    faults text NOT NULL,
    CONSTRAINT operations_auditrun_failures_check CHECK ((failures >= 0))
);
ALTER TABLE public.operations_auditrun ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.operations_auditrun_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.operations_gap (
    id bigint NOT NULL,
    copy character varying NOT NULL,
    began_at timestamp with time zone,
    noticed_at timestamp with time zone NOT NULL,
    cause text NOT NULL,
    resumed_at timestamp with time zone
);
ALTER TABLE public.operations_gap ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.operations_gap_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.operations_gapreport (
    id bigint NOT NULL,
    name character varying NOT NULL,
    covers_from timestamp with time zone,
    records integer NOT NULL,
    received_at timestamp with time zone NOT NULL,
    uploaded_by character varying,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    gap_id bigint NOT NULL,
    CONSTRAINT operations_gapreport_records_check CHECK ((records >= 0))
);
ALTER TABLE public.operations_gapreport ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.operations_gapreport_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.operations_heartbeat (
    queue character varying NOT NULL,
    ticked_at timestamp with time zone NOT NULL
);
CREATE TABLE public.operations_pulse (
    id bigint NOT NULL,
    number bigint NOT NULL,
    beat_at timestamp with time zone NOT NULL,
    silences jsonb NOT NULL,
    CONSTRAINT operations_pulse_number_check CHECK ((number >= 0))
);
ALTER TABLE public.operations_pulse ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.operations_pulse_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.payments_acquirerrecord (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    source character varying NOT NULL,
    type character varying NOT NULL,
    hold_ref character varying,
    reference character varying NOT NULL,
    occurrence integer NOT NULL,
    amount bigint NOT NULL,
    currency character varying(3) NOT NULL,
    occurred_at timestamp with time zone NOT NULL,
    store character varying,
    terminal character varying,
    stated_payment_id character varying(64) COLLATE pg_catalog."C",
    stated_refund_id character varying(64) COLLATE pg_catalog."C",
    key_mark character varying(64) COLLATE pg_catalog."C",
    bank_key character varying(64) COLLATE pg_catalog."C",
    stan integer,
    tip bigint,
    is_filed boolean NOT NULL,
    is_checkout boolean NOT NULL,
    token character varying,
    card_brand character varying,
    card_last4 character varying(4),
    approval_code character varying,
    network_transaction_id character varying,
    outcome character varying NOT NULL,
    decided_at timestamp with time zone,
    began_payment boolean NOT NULL,
    repeated_at timestamp with time zone,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    attempt_id character varying(64) COLLATE pg_catalog."C",
    merchant_id character varying(64) COLLATE pg_catalog."C",
    payment_id character varying(64) COLLATE pg_catalog."C",
    CONSTRAINT payments_acquirerrecord_amount_check CHECK ((amount >= 0)),
    CONSTRAINT payments_acquirerrecord_occurrence_check CHECK ((occurrence >= 0)),
    CONSTRAINT payments_acquirerrecord_stan_check CHECK ((stan >= 0)),
    CONSTRAINT payments_acquirerrecord_tip_check CHECK ((tip >= 0)),
    CONSTRAINT rebuilt_record_has_its_attempt CHECK (((NOT ((outcome)::text = 'rebuilt'::text)) OR ((attempt_id IS NOT NULL) AND (payment_id IS NOT NULL))))
);
CREATE TABLE public.payments_attempt (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    type character varying NOT NULL,
    status character varying NOT NULL,
    amount bigint NOT NULL,
    tip bigint NOT NULL,
    bank_key character varying NOT NULL,
    sends integer NOT NULL,
    sends_in_doubt integer NOT NULL,
    waited_after_send integer,
    sent_at timestamp with time zone NOT NULL,
    lease_ends_at timestamp with time zone,
    stan integer,
    rrn character varying,
    traced_at timestamp with time zone,
    most_capturable bigint,
    provider_ref character varying,
    raw_code character varying,
    created_at timestamp with time zone NOT NULL,
    processed_at timestamp with time zone,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    undoes_id character varying(64) COLLATE pg_catalog."C",
    request_id character varying(64) COLLATE pg_catalog."C",
    payment_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    refund_id character varying(64) COLLATE pg_catalog."C",
    purpose character varying NOT NULL,
    reader character varying,
    undoes_ref character varying,
    api_key_id character varying(64) COLLATE pg_catalog."C",
    decline_code character varying,
    sends_stopped_at timestamp with time zone,
    amount_to_reverse bigint,
    CONSTRAINT payments_attempt_amount_check CHECK ((amount >= 0)),
    CONSTRAINT payments_attempt_amount_to_reverse_check CHECK ((amount_to_reverse >= 0)),
    CONSTRAINT payments_attempt_most_capturable_check CHECK ((most_capturable >= 0)),
    CONSTRAINT payments_attempt_number_check CHECK ((number >= 0)),
    CONSTRAINT payments_attempt_sends_check CHECK ((sends >= 0)),
    CONSTRAINT payments_attempt_sends_in_doubt_check CHECK ((sends_in_doubt >= 0)),
    CONSTRAINT payments_attempt_stan_check CHECK ((stan >= 0)),
    CONSTRAINT payments_attempt_tip_check CHECK ((tip >= 0)),
    CONSTRAINT payments_attempt_waited_after_send_check CHECK ((waited_after_send >= 0)),
    CONSTRAINT processed_exactly_when_resolved CHECK ((((processed_at IS NULL) AND ((status)::text = ANY ((ARRAY['initiated'::character varying, 'retrying'::character varying, 'pending'::character varying])::text[]))) OR ((processed_at IS NOT NULL) AND ((status)::text = ANY ((ARRAY['success'::character varying, 'failed'::character varying])::text[])))))
);
CREATE TABLE public.payments_bankreference (
    id bigint NOT NULL,
    type character varying NOT NULL,
    reference character varying NOT NULL,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    attempt_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE public.payments_bankreference ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.payments_bankreference_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.payments_blockedtoken (
    id bigint NOT NULL,
    token character varying(255) NOT NULL,
    reason character varying(255) NOT NULL,
    created_at timestamp with time zone DEFAULT statement_timestamp() NOT NULL,
    merchant_id character varying(64) COLLATE pg_catalog."C"
);
ALTER TABLE public.payments_blockedtoken ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.payments_blockedtoken_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.payments_keyedrequest (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    key_digest character varying(64) NOT NULL COLLATE pg_catalog."C",
    fingerprint character varying,
    is_hold boolean NOT NULL,
    status smallint,
    body text,
    created_at timestamp with time zone NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    payment_id character varying(64) COLLATE pg_catalog."C",
    CONSTRAINT payments_keyedrequest_status_check CHECK ((status >= 0))
);
CREATE TABLE public.payments_move (
    id bigint NOT NULL,
    source character varying NOT NULL,
    target character varying NOT NULL,
    actor character varying NOT NULL,
    moved_at timestamp with time zone NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    payment_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE public.payments_move ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.payments_move_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.payments_payment (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    kind character varying NOT NULL,
    state character varying(50) NOT NULL,
    reference character varying,
    employee character varying,
    currency character varying(3) NOT NULL,
    amount bigint NOT NULL,
    amount_base bigint NOT NULL,
    amount_authorized bigint NOT NULL,
    amount_captured bigint NOT NULL,
    amount_refunded bigint NOT NULL,
    amount_disputed bigint DEFAULT 0 NOT NULL,
    tip bigint NOT NULL,
    fee bigint NOT NULL,
    fee_tax bigint NOT NULL,
    token character varying NOT NULL,
    adopts_token boolean DEFAULT false NOT NULL,
    allow_partial boolean NOT NULL,
    card_brand character varying,
    card_last4 character varying(4),
    provider_ref character varying,
    decline_code character varying,
    approval_code character varying,
    retrieval_reference character varying,
    entry_mode character varying,
    application_id character varying,
    created_at timestamp with time zone NOT NULL,
    taken_at timestamp with time zone,
    expires_at timestamp with time zone,
    recover_at timestamp with time zone,
    needs_review boolean NOT NULL,
    release_began_at timestamp with time zone,
    release_reason character varying,
    captured_at timestamp with time zone,
    business_date date,
    batch_part_id character varying(64) COLLATE pg_catalog."C",
    settled_at timestamp with time zone,
    written_off_at timestamp with time zone,
    last_sequence integer NOT NULL,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    terminal_id character varying(64) COLLATE pg_catalog."C",
    asks_for_tip boolean DEFAULT false NOT NULL,
    is_checkout boolean DEFAULT false NOT NULL,
    next_action character varying,
    tip_on_reader bigint DEFAULT 0 NOT NULL,
    amount_unposted bigint DEFAULT 0 NOT NULL,
    network_transaction_id character varying,
    card_token character varying,
    cancel_asked_at timestamp with time zone,
    amount_disputed_extra bigint DEFAULT 0 NOT NULL,
    CONSTRAINT authorized_holds_money CHECK ((((amount_authorized = 0) AND ((state)::text = ANY ((ARRAY['created'::character varying, 'pending'::character varying, 'failed'::character varying])::text[]))) OR ((state)::text = 'cancelled'::text) OR (is_checkout AND ((state)::text = 'expired'::text)) OR ((amount_base > 0) AND ((state)::text = ANY ((ARRAY['authorized'::character varying, 'expired'::character varying, 'captured'::character varying, 'settling'::character varying, 'settled'::character varying, 'refunded'::character varying, 'written_off'::character varying])::text[]))))),
    CONSTRAINT base_within_hold CHECK (((amount > 0) AND (amount_base <= amount_authorized))),
    CONSTRAINT capture_is_base_and_tip CHECK (((amount_captured <= (amount_base + tip)) AND (tip <= amount_captured))),
    CONSTRAINT next_action_exactly_when_pending CHECK ((((next_action IS NOT NULL) AND ((state)::text = 'pending'::text)) OR ((NOT ((state)::text = 'pending'::text)) AND (next_action IS NULL)))),
    CONSTRAINT payments_payment_amount_authorized_check CHECK ((amount_authorized >= 0)),
    CONSTRAINT payments_payment_amount_base_check CHECK ((amount_base >= 0)),
    CONSTRAINT payments_payment_amount_captured_check CHECK ((amount_captured >= 0)),
    CONSTRAINT payments_payment_amount_check CHECK ((amount >= 0)),
    CONSTRAINT payments_payment_amount_disputed_check CHECK ((amount_disputed >= 0)),
    CONSTRAINT payments_payment_amount_disputed_extra_check CHECK ((amount_disputed_extra >= 0)),
    CONSTRAINT payments_payment_amount_refunded_check CHECK ((amount_refunded >= 0)),
    CONSTRAINT payments_payment_amount_unposted_check CHECK ((amount_unposted >= 0)),
    CONSTRAINT payments_payment_fee_check CHECK ((fee >= 0)),
    CONSTRAINT payments_payment_fee_tax_check CHECK ((fee_tax >= 0)),
    CONSTRAINT payments_payment_last_sequence_check CHECK ((last_sequence >= 0)),
    CONSTRAINT payments_payment_tip_check CHECK ((tip >= 0)),
    CONSTRAINT payments_payment_tip_on_reader_check CHECK ((tip_on_reader >= 0)),
    CONSTRAINT refunded_exactly_when_in_full CHECK ((((amount_refunded = amount_captured) AND ((state)::text = 'refunded'::text)) OR ((amount_refunded < amount_captured) AND ((state)::text = ANY ((ARRAY['captured'::character varying, 'settling'::character varying, 'settled'::character varying])::text[]))) OR (NOT ((state)::text = ANY ((ARRAY['refunded'::character varying, 'captured'::character varying, 'settling'::character varying, 'settled'::character varying])::text[]))))),
    CONSTRAINT refunds_within_capture CHECK ((amount_refunded <= amount_captured)),
    CONSTRAINT settling_is_in_a_part CHECK ((NOT ((batch_part_id IS NULL) AND ((state)::text = 'settling'::text)))),
    CONSTRAINT sold_exactly_when_captured CHECK ((((amount_captured > 0) AND (business_date IS NOT NULL) AND (captured_at IS NOT NULL) AND (release_began_at IS NULL) AND ((state)::text = ANY ((ARRAY['captured'::character varying, 'settling'::character varying, 'settled'::character varying, 'refunded'::character varying, 'written_off'::character varying])::text[]))) OR ((NOT ((state)::text = ANY ((ARRAY['captured'::character varying, 'settling'::character varying, 'settled'::character varying, 'refunded'::character varying, 'written_off'::character varying])::text[]))) AND (amount_captured = 0) AND (batch_part_id IS NULL) AND (business_date IS NULL) AND (captured_at IS NULL))))
);
CREATE TABLE public.payments_prunedkey (
    id bigint NOT NULL,
    key_digest character varying(64) NOT NULL COLLATE pg_catalog."C",
    fingerprint character varying NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    payment_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE public.payments_prunedkey ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.payments_prunedkey_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.payments_refund (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    state character varying(50) NOT NULL,
    currency character varying(3) NOT NULL,
    amount bigint NOT NULL,
    tip bigint NOT NULL,
    employee character varying,
    reason character varying,
    provider_ref character varying(64) COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    refunded_at timestamp with time zone,
    business_date date,
    batch_part_id character varying(64) COLLATE pg_catalog."C",
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    payment_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    terminal_id character varying(64) COLLATE pg_catalog."C",
    written_off_at timestamp with time zone,
    access_from character varying,
    given_by character varying,
    is_by_staff boolean DEFAULT false NOT NULL,
    amount_unposted bigint DEFAULT 0 NOT NULL,
    replaceable_after integer,
    CONSTRAINT payments_refund_amount_check CHECK ((amount >= 0)),
    CONSTRAINT payments_refund_amount_unposted_check CHECK ((amount_unposted >= 0)),
    CONSTRAINT payments_refund_replaceable_after_check CHECK ((replaceable_after >= 0)),
    CONSTRAINT payments_refund_tip_check CHECK ((tip >= 0)),
    CONSTRAINT refund_covers_its_tip CHECK (((amount > 0) AND (tip <= amount))),
    CONSTRAINT refund_done_has_a_date CHECK ((((state)::text = ANY ((ARRAY['pending'::character varying, 'failed'::character varying])::text[])) OR (business_date IS NOT NULL)))
);
CREATE TABLE public.payments_riskdecision (
    id bigint NOT NULL,
    rule character varying NOT NULL,
    action character varying NOT NULL,
    detail character varying NOT NULL,
    decided_at timestamp with time zone NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    payment_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE public.payments_riskdecision ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.payments_riskdecision_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.settlement_adjustment (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    kind character varying NOT NULL,
    reference character varying(64) NOT NULL COLLATE pg_catalog."C",
    description character varying NOT NULL,
    currency character varying(3) NOT NULL,
    amount bigint NOT NULL,
    fee bigint NOT NULL,
    status character varying NOT NULL,
    earlier_journal_id character varying(64) COLLATE pg_catalog."C",
    payment_id character varying(64) COLLATE pg_catalog."C",
    refund_id character varying(64) COLLATE pg_catalog."C",
    result_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    explained_at timestamp with time zone,
    original_id character varying(64) COLLATE pg_catalog."C",
    row_id character varying(64) COLLATE pg_catalog."C",
    booked_to_id character varying(64) COLLATE pg_catalog."C",
    CONSTRAINT settlement_adjustment_position_check CHECK (("position" >= 0))
);
CREATE TABLE public.settlement_batch (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    currency character varying(3) NOT NULL,
    business_date date NOT NULL,
    number integer NOT NULL,
    opened_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone,
    closes_early boolean NOT NULL,
    closed_at timestamp with time zone,
    needs_manifest boolean NOT NULL,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT settlement_batch_number_check CHECK ((number >= 0))
);
CREATE TABLE public.settlement_channel (
    sftp_url character varying NOT NULL,
    sftp_host_key text NOT NULL,
    sftp_secret text NOT NULL,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    settles_itself boolean NOT NULL,
    transport character varying NOT NULL,
    format character varying NOT NULL,
    cutoff time without time zone,
    time_zone character varying(63) NOT NULL,
    receipt_within interval NOT NULL,
    result_within interval NOT NULL,
    pays_after_days smallint NOT NULL,
    fee_basis_points integer NOT NULL,
    allows_rounding boolean NOT NULL,
    CONSTRAINT settlement_channel_fee_basis_points_check CHECK ((fee_basis_points >= 0)),
    CONSTRAINT settlement_channel_pays_after_days_check CHECK ((pays_after_days >= 0))
);
CREATE TABLE public.settlement_filing (
    id bigint NOT NULL,
    due_at timestamp with time zone,
    failures integer NOT NULL,
    last_error character varying NOT NULL,
    shard smallint NOT NULL,
    merchant_ids character varying[] NOT NULL,
    captured_by timestamp with time zone,
    primary_position character varying,
    waiting_since timestamp with time zone,
    batch_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT settlement_filing_failures_check CHECK ((failures >= 0)),
    CONSTRAINT settlement_filing_shard_check CHECK ((shard >= 0))
);
ALTER TABLE public.settlement_filing ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.settlement_filing_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.settlement_inbox (
    due_at timestamp with time zone,
    failures integer NOT NULL,
    last_error character varying NOT NULL,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT settlement_inbox_failures_check CHECK ((failures >= 0))
);
CREATE TABLE public.settlement_line (
    id bigint NOT NULL,
    kind character varying NOT NULL,
    source_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    provider_ref character varying NOT NULL,
    currency character varying(3) NOT NULL,
    amount bigint NOT NULL,
    tip bigint NOT NULL,
    business_date date NOT NULL,
    status character varying DEFAULT 'filed'::character varying NOT NULL,
    amount_posted bigint,
    fee_posted bigint,
    result_id character varying(64) COLLATE pg_catalog."C",
    journal_id character varying(64) COLLATE pg_catalog."C",
    retired_at timestamp with time zone,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    part_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    difference_to character varying,
    awaits_report boolean,
    CONSTRAINT only_unposted_lines_retire CHECK ((((amount_posted IS NULL) AND (retired_at IS NOT NULL) AND ((status)::text = 'retired'::text)) OR ((NOT ((status)::text = 'retired'::text)) AND (retired_at IS NULL)))),
    CONSTRAINT settled_line_is_posted CHECK (((NOT ((status)::text = 'settled'::text)) OR ((amount_posted IS NOT NULL) AND (journal_id IS NOT NULL) AND (retired_at IS NULL)))),
    CONSTRAINT settlement_line_amount_check CHECK ((amount >= 0)),
    CONSTRAINT settlement_line_amount_posted_check CHECK ((amount_posted >= 0)),
    CONSTRAINT settlement_line_tip_check CHECK ((tip >= 0))
);
ALTER TABLE public.settlement_line ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.settlement_line_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.settlement_manifest (
    due_at timestamp with time zone,
    failures integer NOT NULL,
    last_error character varying NOT NULL,
    state character varying(50) NOT NULL,
    path character varying,
    sha256 character varying,
    staged_as character varying,
    receipt character varying,
    stopped_by character varying,
    created_at timestamp with time zone NOT NULL,
    sending_at timestamp with time zone,
    submitted_at timestamp with time zone,
    received_at timestamp with time zone,
    sales_count integer NOT NULL,
    sales_total bigint NOT NULL,
    refunds_count integer NOT NULL,
    refunds_total bigint NOT NULL,
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    parts_count integer NOT NULL,
    batch_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    downloaded_at timestamp with time zone,
    upload_name character varying,
    CONSTRAINT settlement_manifest_failures_check CHECK ((failures >= 0)),
    CONSTRAINT settlement_manifest_parts_count_check CHECK ((parts_count >= 0)),
    CONSTRAINT settlement_manifest_refunds_count_check CHECK ((refunds_count >= 0)),
    CONSTRAINT settlement_manifest_refunds_total_check CHECK ((refunds_total >= 0)),
    CONSTRAINT settlement_manifest_sales_count_check CHECK ((sales_count >= 0)),
    CONSTRAINT settlement_manifest_sales_total_check CHECK ((sales_total >= 0))
);
CREATE TABLE public.settlement_part (
    due_at timestamp with time zone,
    failures integer NOT NULL,
    last_error character varying NOT NULL,
    state character varying(50) NOT NULL,
    path character varying,
    sha256 character varying,
    staged_as character varying,
    receipt character varying,
    stopped_by character varying,
    created_at timestamp with time zone NOT NULL,
    sending_at timestamp with time zone,
    submitted_at timestamp with time zone,
    received_at timestamp with time zone,
    sales_count integer NOT NULL,
    sales_total bigint NOT NULL,
    refunds_count integer NOT NULL,
    refunds_total bigint NOT NULL,
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    shard smallint NOT NULL,
    number integer NOT NULL,
    answered_at timestamp with time zone,
    batch_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    downloaded_at timestamp with time zone,
    upload_name character varying,
    CONSTRAINT settlement_part_failures_check CHECK ((failures >= 0)),
    CONSTRAINT settlement_part_number_check CHECK ((number >= 0)),
    CONSTRAINT settlement_part_refunds_count_check CHECK ((refunds_count >= 0)),
    CONSTRAINT settlement_part_refunds_total_check CHECK ((refunds_total >= 0)),
    CONSTRAINT settlement_part_sales_count_check CHECK ((sales_count >= 0)),
    CONSTRAINT settlement_part_sales_total_check CHECK ((sales_total >= 0)),
    CONSTRAINT settlement_part_shard_check CHECK ((shard >= 0))
);
CREATE TABLE public.settlement_realignment (
    id bigint NOT NULL,
    has_failed boolean NOT NULL,
    times_remade smallint NOT NULL,
    call_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    exception_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT settlement_realignment_times_remade_check CHECK ((times_remade >= 0))
);
ALTER TABLE public.settlement_realignment ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.settlement_realignment_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.settlement_reopening (
    id bigint NOT NULL,
    status character varying NOT NULL,
    amount_posted bigint,
    fee_posted bigint,
    difference_to character varying,
    result_id character varying(64) COLLATE pg_catalog."C",
    journal_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    reversal_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    cause_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    reopened_by character varying NOT NULL,
    reopened_at timestamp with time zone NOT NULL,
    reason text NOT NULL,
    line_id bigint NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT settlement_reopening_amount_posted_check CHECK ((amount_posted >= 0))
);
ALTER TABLE public.settlement_reopening ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.settlement_reopening_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.settlement_resultfile (
    due_at timestamp with time zone,
    failures integer NOT NULL,
    last_error character varying NOT NULL,
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    name character varying NOT NULL,
    path character varying NOT NULL,
    format character varying NOT NULL,
    sha256 character varying NOT NULL,
    received_at timestamp with time zone NOT NULL,
    refusal character varying,
    file_id character varying(64) COLLATE pg_catalog."C",
    currency character varying(3),
    closed_at timestamp with time zone,
    paid_on date,
    other_fees bigint NOT NULL,
    sequence integer,
    is_final boolean NOT NULL,
    meaning character varying,
    lines_applied integer NOT NULL,
    applied_at timestamp with time zone,
    acquirer_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    part_id character varying(64) COLLATE pg_catalog."C",
    bank_reference character varying DEFAULT ''::character varying NOT NULL,
    paid_store_id character varying(64) COLLATE pg_catalog."C",
    payout bigint,
    unanswered_calls character varying[] DEFAULT '{}'::character varying[] NOT NULL,
    CONSTRAINT settlement_resultfile_failures_check CHECK ((failures >= 0)),
    CONSTRAINT settlement_resultfile_lines_applied_check CHECK ((lines_applied >= 0)),
    CONSTRAINT settlement_resultfile_sequence_check CHECK ((sequence >= 0))
);
CREATE TABLE public.settlement_run (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    key_digest character varying(64) NOT NULL COLLATE pg_catalog."C",
    fingerprint character varying NOT NULL,
    business_date date NOT NULL,
    close_early boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    done_at timestamp with time zone
);
CREATE TABLE public.settlement_strayline (
    id bigint NOT NULL,
    "position" integer NOT NULL,
    kind character varying NOT NULL,
    their_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    amount_posted bigint,
    fee_posted bigint,
    matched_line_id bigint,
    result_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    amount_rejected bigint,
    times_restored smallint DEFAULT 0 NOT NULL,
    CONSTRAINT settlement_strayline_amount_posted_check CHECK ((amount_posted >= 0)),
    CONSTRAINT settlement_strayline_amount_rejected_check CHECK ((amount_rejected >= 0)),
    CONSTRAINT settlement_strayline_position_check CHECK (("position" >= 0)),
    CONSTRAINT settlement_strayline_times_restored_check CHECK ((times_restored >= 0))
);
ALTER TABLE public.settlement_strayline ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.settlement_strayline_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.settlement_waiver (
    exception_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    currency character varying(3) NOT NULL,
    amount bigint NOT NULL
);
CREATE TABLE public.settlement_writeoff (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    currency character varying(3) NOT NULL,
    amount bigint NOT NULL,
    account character varying NOT NULL,
    reason text NOT NULL,
    proposed_at timestamp with time zone NOT NULL,
    approved_at timestamp with time zone,
    approved_by_id bigint,
    exception_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    proposed_by_id bigint NOT NULL,
    CONSTRAINT takes_two CHECK ((NOT ((approved_by_id = proposed_by_id) AND (approved_by_id IS NOT NULL))))
);
CREATE SEQUENCE public.trace_numbers
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.webhooks_delivery (
    id bigint NOT NULL,
    is_bulk boolean NOT NULL,
    state character varying NOT NULL,
    tries integer NOT NULL,
    created_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone NOT NULL,
    is_reported boolean DEFAULT false NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    endpoint_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    event_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT webhooks_delivery_tries_check CHECK ((tries >= 0))
);
ALTER TABLE public.webhooks_delivery ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.webhooks_delivery_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.webhooks_deliveryattempt (
    id bigint NOT NULL,
    attempted_at timestamp with time zone NOT NULL,
    status smallint,
    error character varying NOT NULL,
    delivery_id bigint NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT webhooks_deliveryattempt_status_check CHECK ((status >= 0))
);
ALTER TABLE public.webhooks_deliveryattempt ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.webhooks_deliveryattempt_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.webhooks_endpoint (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    url character varying(2000) NOT NULL,
    events character varying[],
    secret text NOT NULL,
    old_secret text NOT NULL,
    old_secret_ends_at timestamp with time zone,
    disabled_at timestamp with time zone,
    paused_until timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    removed_at timestamp with time zone,
    is_slow boolean NOT NULL,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.webhooks_event (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    type character varying NOT NULL,
    subject_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    sequence integer NOT NULL,
    body text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    is_bulk boolean NOT NULL,
    "position" bigint,
    merchant_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT webhooks_event_position_check CHECK (("position" >= 0)),
    CONSTRAINT webhooks_event_sequence_check CHECK ((sequence >= 0))
);
CREATE TABLE public.worklist_alert (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    watcher character varying NOT NULL,
    kind character varying NOT NULL,
    subject character varying NOT NULL,
    detail text NOT NULL,
    raised_at timestamp with time zone NOT NULL,
    emailed_at timestamp with time zone,
    cleared_at timestamp with time zone
);
CREATE TABLE public.worklist_note (
    id bigint NOT NULL,
    author character varying NOT NULL,
    text text NOT NULL,
    written_at timestamp with time zone NOT NULL,
    exception_id character varying(64) NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE public.worklist_note ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.worklist_note_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.worklist_workexception (
    id character varying(64) NOT NULL COLLATE pg_catalog."C",
    kind character varying NOT NULL,
    severity character varying NOT NULL,
    subject_id character varying(64) NOT NULL COLLATE pg_catalog."C",
    occasion character varying NOT NULL,
    detail text NOT NULL,
    raised_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone NOT NULL,
    resolved_at timestamp with time zone,
    resolved_by character varying,
    resolution text,
    merchant_id character varying(64) COLLATE pg_catalog."C",
    owner_id bigint,
    round smallint DEFAULT 1 NOT NULL,
    amount_posted bigint,
    number bigint DEFAULT nextval('public.exception_numbers'::regclass) NOT NULL,
    is_resolved_by_till boolean DEFAULT false NOT NULL,
    CONSTRAINT worklist_workexception_amount_posted_check CHECK ((amount_posted >= 0)),
    CONSTRAINT worklist_workexception_round_check CHECK ((round >= 0))
);
ALTER TABLE ONLY public.acquirers_acquirer
    ADD CONSTRAINT acquirers_acquirer_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.acquirers_reader
    ADD CONSTRAINT acquirers_reader_pkey PRIMARY KEY (terminal_id);
ALTER TABLE ONLY public.acquirers_route
    ADD CONSTRAINT acquirers_route_pkey PRIMARY KEY (merchant_id);
ALTER TABLE ONLY public.acquirers_tally
    ADD CONSTRAINT acquirers_tally_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.auth_group
    ADD CONSTRAINT auth_group_name_key UNIQUE (name);
ALTER TABLE ONLY public.auth_group_permissions
    ADD CONSTRAINT auth_group_permissions_group_id_permission_id_0cd325b0_uniq UNIQUE (group_id, permission_id);
ALTER TABLE ONLY public.auth_group_permissions
    ADD CONSTRAINT auth_group_permissions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.auth_group
    ADD CONSTRAINT auth_group_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.auth_permission
    ADD CONSTRAINT auth_permission_content_type_id_codename_01ab375a_uniq UNIQUE (content_type_id, codename);
ALTER TABLE ONLY public.auth_permission
    ADD CONSTRAINT auth_permission_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.axes_accessattempt
    ADD CONSTRAINT axes_accessattempt_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.axes_accessattempt
    ADD CONSTRAINT axes_accessattempt_username_ip_address_user_agent_8ea22282_uniq UNIQUE (username, ip_address, user_agent);
ALTER TABLE ONLY public.axes_accessattemptexpiration
    ADD CONSTRAINT axes_accessattemptexpiration_pkey PRIMARY KEY (access_attempt_id);
ALTER TABLE ONLY public.axes_accessfailurelog
    ADD CONSTRAINT axes_accessfailurelog_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.axes_accesslog
    ADD CONSTRAINT axes_accesslog_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.core_lineage
    ADD CONSTRAINT core_lineage_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.core_restriction
    ADD CONSTRAINT core_restriction_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.core_sentform
    ADD CONSTRAINT core_sentform_pkey PRIMARY KEY (token);
ALTER TABLE ONLY public.corrections_correction
    ADD CONSTRAINT corrections_correction_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.disputes_attachment
    ADD CONSTRAINT disputes_attachment_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.disputes_chargebackrate
    ADD CONSTRAINT disputes_chargebackrate_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.disputes_dispute
    ADD CONSTRAINT disputes_dispute_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.disputes_moneychange
    ADD CONSTRAINT disputes_moneychange_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.disputes_noticeboard
    ADD CONSTRAINT disputes_noticeboard_pkey PRIMARY KEY (acquirer_id);
ALTER TABLE ONLY public.django_admin_log
    ADD CONSTRAINT django_admin_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.django_celery_beat_clockedschedule
    ADD CONSTRAINT django_celery_beat_clockedschedule_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.django_celery_beat_crontabschedule
    ADD CONSTRAINT django_celery_beat_crontabschedule_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.django_celery_beat_intervalschedule
    ADD CONSTRAINT django_celery_beat_intervalschedule_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.django_celery_beat_periodictask
    ADD CONSTRAINT django_celery_beat_periodictask_name_key UNIQUE (name);
ALTER TABLE ONLY public.django_celery_beat_periodictask
    ADD CONSTRAINT django_celery_beat_periodictask_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.django_celery_beat_periodictasks
    ADD CONSTRAINT django_celery_beat_periodictasks_pkey PRIMARY KEY (ident);
ALTER TABLE ONLY public.django_celery_beat_solarschedule
    ADD CONSTRAINT django_celery_beat_solar_event_latitude_longitude_ba64999a_uniq UNIQUE (event, latitude, longitude);
ALTER TABLE ONLY public.django_celery_beat_solarschedule
    ADD CONSTRAINT django_celery_beat_solarschedule_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.django_content_type
    ADD CONSTRAINT django_content_type_app_label_model_76bd3d3b_uniq UNIQUE (app_label, model);
ALTER TABLE ONLY public.django_content_type
    ADD CONSTRAINT django_content_type_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.django_migrations
    ADD CONSTRAINT django_migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.django_session
    ADD CONSTRAINT django_session_pkey PRIMARY KEY (session_key);
ALTER TABLE ONLY public.worklist_workexception
    ADD CONSTRAINT exception_raised_once UNIQUE NULLS NOT DISTINCT (merchant_id, kind, subject_id, occasion, round);
ALTER TABLE ONLY public.funding_bankaccount
    ADD CONSTRAINT funding_bankaccount_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_bankentry
    ADD CONSTRAINT funding_bankentry_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_deposit
    ADD CONSTRAINT funding_deposit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_deposititem
    ADD CONSTRAINT funding_deposititem_journal_id_key UNIQUE (journal_id);
ALTER TABLE ONLY public.funding_deposititem
    ADD CONSTRAINT funding_deposititem_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_expectation
    ADD CONSTRAINT funding_expectation_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_expectation
    ADD CONSTRAINT funding_expectation_report_id_key UNIQUE (report_id);
ALTER TABLE ONLY public.funding_payout
    ADD CONSTRAINT funding_payout_deposit_id_key UNIQUE (deposit_id);
ALTER TABLE ONLY public.funding_payout
    ADD CONSTRAINT funding_payout_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_payoutbank
    ADD CONSTRAINT funding_payoutbank_pkey PRIMARY KEY (currency);
ALTER TABLE ONLY public.funding_payoutbankchange
    ADD CONSTRAINT funding_payoutbankchange_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_payoutfile
    ADD CONSTRAINT funding_payoutfile_path_key UNIQUE (path);
ALTER TABLE ONLY public.funding_payoutfile
    ADD CONSTRAINT funding_payoutfile_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_replacedday
    ADD CONSTRAINT funding_replacedday_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_reserve
    ADD CONSTRAINT funding_reserve_deposit_id_key UNIQUE (deposit_id);
ALTER TABLE ONLY public.funding_reserve
    ADD CONSTRAINT funding_reserve_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_returnfile
    ADD CONSTRAINT funding_returnfile_path_key UNIQUE (path);
ALTER TABLE ONLY public.funding_returnfile
    ADD CONSTRAINT funding_returnfile_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_statementaccount
    ADD CONSTRAINT funding_statementaccount_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_statementaccount_stores
    ADD CONSTRAINT funding_statementaccount_statementaccount_id_merc_60fda8e3_uniq UNIQUE (statementaccount_id, merchant_id);
ALTER TABLE ONLY public.funding_statementaccount_stores
    ADD CONSTRAINT funding_statementaccount_stores_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_statementfile
    ADD CONSTRAINT funding_statementfile_path_key UNIQUE (path);
ALTER TABLE ONLY public.funding_statementfile
    ADD CONSTRAINT funding_statementfile_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_statementpage
    ADD CONSTRAINT funding_statementpage_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_terms
    ADD CONSTRAINT funding_terms_pkey PRIMARY KEY (merchant_id);
ALTER TABLE ONLY public.inbox_inboundevent
    ADD CONSTRAINT inbox_inboundevent_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledger_journal
    ADD CONSTRAINT journal_posted_once UNIQUE NULLS NOT DISTINCT (merchant_id, posting_key);
ALTER TABLE ONLY public.ledger_daytotal
    ADD CONSTRAINT ledger_daytotal_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledger_entry
    ADD CONSTRAINT ledger_entry_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledger_journal
    ADD CONSTRAINT ledger_journal_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledger_periodlock
    ADD CONSTRAINT ledger_periodlock_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledger_periodlock
    ADD CONSTRAINT ledger_periodlock_through_key UNIQUE (through);
ALTER TABLE ONLY public.ledger_reversal
    ADD CONSTRAINT ledger_reversal_original_id_key UNIQUE (original_id);
ALTER TABLE ONLY public.ledger_reversal
    ADD CONSTRAINT ledger_reversal_pkey PRIMARY KEY (journal_id);
ALTER TABLE ONLY public.ledger_totalsmark
    ADD CONSTRAINT ledger_totalsmark_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledger_unfundedjournal
    ADD CONSTRAINT ledger_unfundedjournal_journal_id_key UNIQUE (journal_id);
ALTER TABLE ONLY public.ledger_unfundedjournal
    ADD CONSTRAINT ledger_unfundedjournal_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.merchants_accessnotice
    ADD CONSTRAINT merchants_accessnotice_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.merchants_apikey
    ADD CONSTRAINT merchants_apikey_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.merchants_apikey
    ADD CONSTRAINT merchants_apikey_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.merchants_feeplan
    ADD CONSTRAINT merchants_feeplan_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.merchants_membership
    ADD CONSTRAINT merchants_membership_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.merchants_merchant
    ADD CONSTRAINT merchants_merchant_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.merchants_organisation
    ADD CONSTRAINT merchants_organisation_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.merchants_secondfactor
    ADD CONSTRAINT merchants_secondfactor_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.merchants_terminal
    ADD CONSTRAINT merchants_terminal_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.merchants_user_groups
    ADD CONSTRAINT merchants_user_groups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.merchants_user_groups
    ADD CONSTRAINT merchants_user_groups_user_id_group_id_c8abec99_uniq UNIQUE (user_id, group_id);
ALTER TABLE ONLY public.merchants_user
    ADD CONSTRAINT merchants_user_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.merchants_user_user_permissions
    ADD CONSTRAINT merchants_user_user_perm_user_id_permission_id_fadd91e1_uniq UNIQUE (user_id, permission_id);
ALTER TABLE ONLY public.merchants_user_user_permissions
    ADD CONSTRAINT merchants_user_user_permissions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.merchants_user
    ADD CONSTRAINT merchants_user_username_key UNIQUE (username);
ALTER TABLE ONLY public.funding_deposit
    ADD CONSTRAINT one_deposit_a_day UNIQUE NULLS NOT DISTINCT (merchant_id, funding_date, acquirer_id, number);
ALTER TABLE ONLY public.settlement_line
    ADD CONSTRAINT one_live_line UNIQUE NULLS NOT DISTINCT (merchant_id, source_id, retired_at);
ALTER TABLE ONLY public.merchants_membership
    ADD CONSTRAINT one_role_each UNIQUE NULLS NOT DISTINCT (user_id, store_id, organisation_id);
ALTER TABLE ONLY public.merchants_secondfactor
    ADD CONSTRAINT one_second_factor_each UNIQUE (user_id);
ALTER TABLE ONLY public.ledger_daytotal
    ADD CONSTRAINT one_total_a_day UNIQUE NULLS NOT DISTINCT (merchant_id, book_date, currency, account, kind);
ALTER TABLE ONLY public.operations_auditrun
    ADD CONSTRAINT operations_auditrun_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.operations_gap
    ADD CONSTRAINT operations_gap_copy_key UNIQUE (copy);
ALTER TABLE ONLY public.operations_gap
    ADD CONSTRAINT operations_gap_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.operations_gapreport
    ADD CONSTRAINT operations_gapreport_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.operations_heartbeat
    ADD CONSTRAINT operations_heartbeat_pkey PRIMARY KEY (queue);
ALTER TABLE ONLY public.operations_pulse
    ADD CONSTRAINT operations_pulse_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.funding_statementpage
    ADD CONSTRAINT page_kept_once UNIQUE (account_id, closed_on, opening, closing);
ALTER TABLE ONLY public.payments_acquirerrecord
    ADD CONSTRAINT payments_acquirerrecord_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.payments_attempt
    ADD CONSTRAINT payments_attempt_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.payments_bankreference
    ADD CONSTRAINT payments_bankreference_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.payments_blockedtoken
    ADD CONSTRAINT payments_blockedtoken_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.payments_keyedrequest
    ADD CONSTRAINT payments_keyedrequest_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.payments_move
    ADD CONSTRAINT payments_move_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.payments_payment
    ADD CONSTRAINT payments_payment_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.payments_prunedkey
    ADD CONSTRAINT payments_prunedkey_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.payments_refund
    ADD CONSTRAINT payments_refund_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.payments_riskdecision
    ADD CONSTRAINT payments_riskdecision_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settlement_adjustment
    ADD CONSTRAINT settlement_adjustment_earlier_journal_id_key UNIQUE (earlier_journal_id);
ALTER TABLE ONLY public.settlement_adjustment
    ADD CONSTRAINT settlement_adjustment_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settlement_batch
    ADD CONSTRAINT settlement_batch_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settlement_channel
    ADD CONSTRAINT settlement_channel_pkey PRIMARY KEY (acquirer_id);
ALTER TABLE ONLY public.settlement_filing
    ADD CONSTRAINT settlement_filing_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settlement_inbox
    ADD CONSTRAINT settlement_inbox_pkey PRIMARY KEY (acquirer_id);
ALTER TABLE ONLY public.settlement_line
    ADD CONSTRAINT settlement_line_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settlement_manifest
    ADD CONSTRAINT settlement_manifest_batch_id_key UNIQUE (batch_id);
ALTER TABLE ONLY public.settlement_manifest
    ADD CONSTRAINT settlement_manifest_path_key UNIQUE (path);
ALTER TABLE ONLY public.settlement_manifest
    ADD CONSTRAINT settlement_manifest_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settlement_part
    ADD CONSTRAINT settlement_part_path_key UNIQUE (path);
ALTER TABLE ONLY public.settlement_part
    ADD CONSTRAINT settlement_part_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settlement_realignment
    ADD CONSTRAINT settlement_realignment_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settlement_reopening
    ADD CONSTRAINT settlement_reopening_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settlement_reopening
    ADD CONSTRAINT settlement_reopening_reversal_id_key UNIQUE (reversal_id);
ALTER TABLE ONLY public.settlement_resultfile
    ADD CONSTRAINT settlement_resultfile_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settlement_run
    ADD CONSTRAINT settlement_run_key_digest_key UNIQUE (key_digest);
ALTER TABLE ONLY public.settlement_run
    ADD CONSTRAINT settlement_run_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settlement_strayline
    ADD CONSTRAINT settlement_strayline_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settlement_waiver
    ADD CONSTRAINT settlement_waiver_pkey PRIMARY KEY (exception_id);
ALTER TABLE ONLY public.settlement_writeoff
    ADD CONSTRAINT settlement_writeoff_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhooks_delivery
    ADD CONSTRAINT webhooks_delivery_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhooks_deliveryattempt
    ADD CONSTRAINT webhooks_deliveryattempt_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhooks_endpoint
    ADD CONSTRAINT webhooks_endpoint_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhooks_event
    ADD CONSTRAINT webhooks_event_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.worklist_alert
    ADD CONSTRAINT worklist_alert_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.worklist_note
    ADD CONSTRAINT worklist_note_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.worklist_workexception
    ADD CONSTRAINT worklist_workexception_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX account_known_once ON public.funding_statementaccount USING btree (digest, currency);
CREATE INDEX acquirers_reader_merchant_id_0cda7d39 ON public.acquirers_reader USING btree (merchant_id);
CREATE INDEX acquirers_route_backup_id_35016b1e ON public.acquirers_route USING btree (backup_id);
CREATE INDEX acquirers_route_primary_id_48b09294 ON public.acquirers_route USING btree (primary_id);
CREATE UNIQUE INDEX adjustment_kept_once ON public.settlement_adjustment USING btree (result_id, "position");
CREATE INDEX adjustments_to_post ON public.settlement_adjustment USING btree (status, result_id) WHERE ((status)::text = ANY ((ARRAY['new'::character varying, 'unmatched'::character varying])::text[]));
CREATE UNIQUE INDEX approved_once ON public.settlement_writeoff USING btree (exception_id) WHERE (approved_at IS NOT NULL);
CREATE INDEX auth_group_name_a6ea08ec_like ON public.auth_group USING btree (name varchar_pattern_ops);
CREATE INDEX auth_group_permissions_group_id_b120cbf9 ON public.auth_group_permissions USING btree (group_id);
CREATE INDEX auth_group_permissions_permission_id_84c5c92e ON public.auth_group_permissions USING btree (permission_id);
CREATE INDEX auth_permission_content_type_id_2f476e4b ON public.auth_permission USING btree (content_type_id);
CREATE INDEX axes_accessattempt_ip_address_10922d9c ON public.axes_accessattempt USING btree (ip_address);
CREATE INDEX axes_accessattempt_user_agent_ad89678b ON public.axes_accessattempt USING btree (user_agent);
CREATE INDEX axes_accessattempt_user_agent_ad89678b_like ON public.axes_accessattempt USING btree (user_agent varchar_pattern_ops);
CREATE INDEX axes_accessattempt_username_3f2d4ca0 ON public.axes_accessattempt USING btree (username);
CREATE INDEX axes_accessattempt_username_3f2d4ca0_like ON public.axes_accessattempt USING btree (username varchar_pattern_ops);
CREATE INDEX axes_accessfailurelog_ip_address_2e9f5a7f ON public.axes_accessfailurelog USING btree (ip_address);
CREATE INDEX axes_accessfailurelog_user_agent_ea145dda ON public.axes_accessfailurelog USING btree (user_agent);
CREATE INDEX axes_accessfailurelog_user_agent_ea145dda_like ON public.axes_accessfailurelog USING btree (user_agent varchar_pattern_ops);
CREATE INDEX axes_accessfailurelog_username_a8b7e8a4 ON public.axes_accessfailurelog USING btree (username);
CREATE INDEX axes_accessfailurelog_username_a8b7e8a4_like ON public.axes_accessfailurelog USING btree (username varchar_pattern_ops);
CREATE INDEX axes_accesslog_ip_address_86b417e5 ON public.axes_accesslog USING btree (ip_address);
CREATE INDEX axes_accesslog_user_agent_0e659004 ON public.axes_accesslog USING btree (user_agent);
CREATE INDEX axes_accesslog_user_agent_0e659004_like ON public.axes_accesslog USING btree (user_agent varchar_pattern_ops);
CREATE INDEX axes_accesslog_username_df93064b ON public.axes_accesslog USING btree (username);
CREATE INDEX axes_accesslog_username_df93064b_like ON public.axes_accesslog USING btree (username varchar_pattern_ops);
CREATE UNIQUE INDEX batch_numbered_once ON public.settlement_batch USING btree (acquirer_id, currency, business_date, number);
CREATE UNIQUE INDEX captured_once ON public.payments_attempt USING btree (merchant_id, payment_id) WHERE (((status)::text = 'success'::text) AND ((type)::text = 'capture'::text));
CREATE INDEX checkouts_by_key ON public.payments_attempt USING btree (bank_key) WHERE (reader IS NOT NULL);
CREATE INDEX core_sentform_token_9afd9b94_like ON public.core_sentform USING btree (token varchar_pattern_ops);
CREATE INDEX corrections_correction_bank_entry_id_8e9437fe ON public.corrections_correction USING btree (bank_entry_id);
CREATE INDEX corrections_correction_decided_by_id_70024c09 ON public.corrections_correction USING btree (decided_by_id);
CREATE INDEX corrections_correction_deposit_id_dc3b7b0d ON public.corrections_correction USING btree (deposit_id);
CREATE INDEX corrections_correction_exception_id_f50b4114 ON public.corrections_correction USING btree (exception_id);
CREATE INDEX corrections_correction_manual_journal_id_9f265968 ON public.corrections_correction USING btree (manual_journal_id);
CREATE INDEX corrections_correction_payment_id_a3db2139 ON public.corrections_correction USING btree (payment_id);
CREATE INDEX corrections_correction_proposed_by_id_06a0e8a7 ON public.corrections_correction USING btree (proposed_by_id);
CREATE UNIQUE INDEX day_replaced_once_by_file ON public.funding_replacedday USING btree (file_id, day);
CREATE UNIQUE INDEX delivered_once ON public.webhooks_delivery USING btree (merchant_id, event_id, endpoint_id);
CREATE INDEX deliveries_dead ON public.webhooks_delivery USING btree (endpoint_id) WHERE ((state)::text = 'dead'::text);
CREATE INDEX deliveries_due ON public.webhooks_delivery USING btree (endpoint_id, is_bulk, due_at) WHERE ((state)::text = 'pending'::text);
CREATE INDEX deposits_due ON public.funding_deposit USING btree (merchant_id) WHERE ((state)::text = 'due'::text);
CREATE INDEX disputes_attachment_dispute_id_adc792be ON public.disputes_attachment USING btree (dispute_id);
CREATE INDEX disputes_dispute_case_eaa9bb31 ON public.disputes_dispute USING btree ("case");
CREATE INDEX disputes_dispute_case_eaa9bb31_like ON public.disputes_dispute USING btree ("case" varchar_pattern_ops);
CREATE INDEX disputes_dispute_charged_back_on_7b145f39 ON public.disputes_dispute USING btree (charged_back_on);
CREATE INDEX disputes_dispute_merchant_id_7ff7a367 ON public.disputes_dispute USING btree (merchant_id);
CREATE INDEX disputes_dispute_payment_id_69886417 ON public.disputes_dispute USING btree (payment_id);
CREATE INDEX disputes_due ON public.disputes_dispute USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX disputes_moneychange_dispute_id_558e7efb ON public.disputes_moneychange USING btree (dispute_id);
CREATE INDEX django_admin_log_content_type_id_c4bce8eb ON public.django_admin_log USING btree (content_type_id);
CREATE INDEX django_admin_log_user_id_c564eba6 ON public.django_admin_log USING btree (user_id);
CREATE INDEX django_celery_beat_periodictask_clocked_id_47a69f82 ON public.django_celery_beat_periodictask USING btree (clocked_id);
CREATE INDEX django_celery_beat_periodictask_crontab_id_d3cba168 ON public.django_celery_beat_periodictask USING btree (crontab_id);
CREATE INDEX django_celery_beat_periodictask_interval_id_a8ca27da ON public.django_celery_beat_periodictask USING btree (interval_id);
CREATE INDEX django_celery_beat_periodictask_name_265a36b7_like ON public.django_celery_beat_periodictask USING btree (name varchar_pattern_ops);
CREATE INDEX django_celery_beat_periodictask_solar_id_a87ce72c ON public.django_celery_beat_periodictask USING btree (solar_id);
CREATE INDEX django_session_expire_date_a5c62663 ON public.django_session USING btree (expire_date);
CREATE INDEX django_session_session_key_c0390e0f_like ON public.django_session USING btree (session_key varchar_pattern_ops);
CREATE UNIQUE INDEX entry_imported_once ON public.funding_bankentry USING btree (account_id, identity);
CREATE UNIQUE INDEX event_sequence ON public.webhooks_event USING btree (merchant_id, subject_id, sequence);
CREATE UNIQUE INDEX event_stored_once ON public.inbox_inboundevent USING btree (acquirer_id, reference);
CREATE UNIQUE INDEX funded_once ON public.funding_deposititem USING btree (merchant_id, source_id);
CREATE INDEX funding_bankaccount_approved_by_id_cef80790 ON public.funding_bankaccount USING btree (approved_by_id);
CREATE INDEX funding_bankaccount_merchant_id_82000ff0 ON public.funding_bankaccount USING btree (merchant_id);
CREATE INDEX funding_bankaccount_proposed_by_id_afe8e879 ON public.funding_bankaccount USING btree (proposed_by_id);
CREATE INDEX funding_bankentry_file_id_12ab33d5 ON public.funding_bankentry USING btree (file_id);
CREATE INDEX funding_deposititem_deposit_id_3ae28805 ON public.funding_deposititem USING btree (deposit_id);
CREATE INDEX funding_deposititem_remittance_id_4fdae339 ON public.funding_deposititem USING btree (remittance_id);
CREATE INDEX funding_expectation_deposit_id_34510e08 ON public.funding_expectation USING btree (deposit_id);
CREATE INDEX funding_expectation_entry_id_b45f359a ON public.funding_expectation USING btree (entry_id);
CREATE INDEX funding_expectation_expected_on_8f8a6e96 ON public.funding_expectation USING btree (expected_on);
CREATE INDEX funding_expectation_reference_6c735330 ON public.funding_expectation USING btree (reference);
CREATE INDEX funding_payout_file_id_61cc2f60 ON public.funding_payout USING btree (file_id);
CREATE INDEX funding_payout_reference_efcd1a61 ON public.funding_payout USING btree (reference);
CREATE INDEX funding_payoutbank_currency_862c1f0d_like ON public.funding_payoutbank USING btree (currency varchar_pattern_ops);
CREATE INDEX funding_payoutbankchange_approved_by_id_b842818b ON public.funding_payoutbankchange USING btree (approved_by_id);
CREATE INDEX funding_payoutbankchange_declined_by_id_510bd94b ON public.funding_payoutbankchange USING btree (declined_by_id);
CREATE INDEX funding_payoutbankchange_proposed_by_id_e61a9160 ON public.funding_payoutbankchange USING btree (proposed_by_id);
CREATE INDEX funding_payoutfile_bank_id_fbc6c5ed ON public.funding_payoutfile USING btree (bank_id);
CREATE INDEX funding_payoutfile_bank_id_fbc6c5ed_like ON public.funding_payoutfile USING btree (bank_id varchar_pattern_ops);
CREATE INDEX funding_payoutfile_path_40309e23_like ON public.funding_payoutfile USING btree (path varchar_pattern_ops);
CREATE INDEX funding_returnfile_path_05d7e962_like ON public.funding_returnfile USING btree (path varchar_pattern_ops);
CREATE INDEX funding_statementaccount_stores_merchant_id_c3d87bd6 ON public.funding_statementaccount_stores USING btree (merchant_id);
CREATE INDEX funding_statementaccount_stores_statementaccount_id_02ff02d7 ON public.funding_statementaccount_stores USING btree (statementaccount_id);
CREATE INDEX funding_statementfile_path_1b8a783e_like ON public.funding_statementfile USING btree (path varchar_pattern_ops);
CREATE INDEX funding_statementpage_file_id_cfef2fc2 ON public.funding_statementpage USING btree (file_id);
CREATE UNIQUE INDEX hold_adopted_once ON public.payments_payment USING btree (token) WHERE (adopts_token AND (NOT ((state)::text = 'failed'::text)));
CREATE INDEX inbound_events_due ON public.inbox_inboundevent USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX items_owed ON public.funding_deposititem USING btree (merchant_id, due_date) WHERE (deposit_id IS NULL);
CREATE INDEX journals_by_date ON public.ledger_journal USING btree (book_date);
CREATE INDEX late_refunds ON public.payments_refund USING btree (business_date) WHERE ((refunded_at - created_at) > '30 days'::interval);
CREATE INDEX late_sales ON public.payments_payment USING btree (business_date) WHERE ((captured_at - created_at) > '30 days'::interval);
CREATE INDEX ledger_entry_journal_id_a0887d66 ON public.ledger_entry USING btree (journal_id);
CREATE INDEX ledger_journal_source_id_16631d3f ON public.ledger_journal USING btree (source_id);
CREATE INDEX ledger_reversal_cause_id_a8f7edd6 ON public.ledger_reversal USING btree (cause_id);
CREATE INDEX lines_by_journal ON public.settlement_line USING btree (journal_id) WHERE (journal_id IS NOT NULL);
CREATE INDEX lines_by_part ON public.settlement_line USING btree (part_id, source_id);
CREATE INDEX manifests_due ON public.settlement_manifest USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX merchants_apikey_merchant_id_6da38186 ON public.merchants_apikey USING btree (merchant_id);
CREATE INDEX merchants_apikey_terminal_id_f131e2c6 ON public.merchants_apikey USING btree (terminal_id);
CREATE INDEX merchants_membership_organisation_id_ea58fce3 ON public.merchants_membership USING btree (organisation_id);
CREATE INDEX merchants_membership_store_id_c057095d ON public.merchants_membership USING btree (store_id);
CREATE INDEX merchants_membership_user_id_572edf71 ON public.merchants_membership USING btree (user_id);
CREATE INDEX merchants_merchant_organisation_id_88205607 ON public.merchants_merchant USING btree (organisation_id);
CREATE INDEX merchants_secondfactor_user_id_f867e6c6 ON public.merchants_secondfactor USING btree (user_id);
CREATE INDEX merchants_terminal_merchant_id_a18cca54 ON public.merchants_terminal USING btree (merchant_id);
CREATE INDEX merchants_user_groups_group_id_f8dd9b30 ON public.merchants_user_groups USING btree (group_id);
CREATE INDEX merchants_user_groups_user_id_ba76e708 ON public.merchants_user_groups USING btree (user_id);
CREATE INDEX merchants_user_user_permissions_permission_id_de79a93d ON public.merchants_user_user_permissions USING btree (permission_id);
CREATE INDEX merchants_user_user_permissions_user_id_a464c325 ON public.merchants_user_user_permissions USING btree (user_id);
CREATE INDEX merchants_user_username_3b4913ed_like ON public.merchants_user USING btree (username varchar_pattern_ops);
CREATE INDEX named_cancels ON public.payments_attempt USING btree (undoes_ref) WHERE (undoes_ref IS NOT NULL);
CREATE INDEX offline_sales ON public.payments_payment USING btree (merchant_id, created_at) WHERE ((kind)::text = 'offline'::text);
CREATE UNIQUE INDEX one_audit_is_planned ON public.operations_auditrun USING btree (began_at) NULLS NOT DISTINCT WHERE (began_at IS NULL);
CREATE UNIQUE INDEX one_change_a_step ON public.disputes_moneychange USING btree (merchant_id, dispute_id, sequence);
CREATE UNIQUE INDEX one_checkout_per_reader ON public.payments_attempt USING btree (acquirer_id, reader) WHERE ((processed_at IS NULL) AND (reader IS NOT NULL));
CREATE UNIQUE INDEX one_dispute_per_case ON public.disputes_dispute USING btree (merchant_id, acquirer_id, "case");
CREATE UNIQUE INDEX one_fee_plan_per_date ON public.merchants_feeplan USING btree (merchant_id, start_date);
CREATE UNIQUE INDEX one_filing_per_shard ON public.settlement_filing USING btree (batch_id, shard);
CREATE UNIQUE INDEX one_open_alert ON public.worklist_alert USING btree (kind, subject) WHERE (cleared_at IS NULL);
CREATE UNIQUE INDEX one_open_batch ON public.settlement_batch USING btree (acquirer_id, currency, business_date) WHERE (closed_at IS NULL);
CREATE UNIQUE INDEX one_rate_a_month ON public.disputes_chargebackrate USING btree (merchant_id, month);
CREATE UNIQUE INDEX one_request_per_key ON public.payments_keyedrequest USING btree (merchant_id, key_digest);
CREATE UNIQUE INDEX one_reversal_awaits_approval ON public.corrections_correction USING btree (exception_id, deposit_id, bank_entry_id, manual_journal_id) NULLS NOT DISTINCT WHERE (((kind)::text = 'reversal'::text) AND ((state)::text = 'proposed'::text));
CREATE UNIQUE INDEX one_tally_a_second ON public.acquirers_tally USING btree (acquirer_id, second);
CREATE UNIQUE INDEX one_unresolved_authorization ON public.payments_attempt USING btree (merchant_id, payment_id) WHERE ((processed_at IS NULL) AND ((type)::text = 'authorize'::text));
CREATE UNIQUE INDEX one_unresolved_change_to_a_hold ON public.payments_attempt USING btree (merchant_id, payment_id) WHERE ((processed_at IS NULL) AND ((purpose)::text = ANY ((ARRAY['raise'::character varying, 'tip'::character varying, 'capture'::character varying, 'undo'::character varying])::text[])));
CREATE INDEX open_exceptions ON public.worklist_workexception USING btree (due_at) WHERE (resolved_at IS NULL);
CREATE INDEX operations_gap_copy_3b156636_like ON public.operations_gap USING btree (copy varchar_pattern_ops);
CREATE INDEX operations_gapreport_acquirer_id_e4a8eb66 ON public.operations_gapreport USING btree (acquirer_id);
CREATE INDEX operations_gapreport_gap_id_dfe196ae ON public.operations_gapreport USING btree (gap_id);
CREATE INDEX operations_heartbeat_queue_4b38d97b_like ON public.operations_heartbeat USING btree (queue varchar_pattern_ops);
CREATE INDEX outbox ON public.webhooks_event USING btree (is_bulk, id) WHERE ("position" IS NULL);
CREATE INDEX parts_due ON public.settlement_part USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX parts_unanswered ON public.settlement_part USING btree (batch_id) WHERE (answered_at IS NULL);
CREATE INDEX payments_acquirerrecord_payment_id_813fa6f4 ON public.payments_acquirerrecord USING btree (payment_id);
CREATE INDEX payments_attempt_payment_id_a18ea4ce ON public.payments_attempt USING btree (payment_id);
CREATE INDEX payments_blockedtoken_token_5736c985 ON public.payments_blockedtoken USING btree (token);
CREATE INDEX payments_blockedtoken_token_5736c985_like ON public.payments_blockedtoken USING btree (token varchar_pattern_ops);
CREATE INDEX payments_by_amount ON public.payments_payment USING btree (COALESCE(NULLIF(amount_captured, 0), amount));
CREATE INDEX payments_by_approval ON public.payments_payment USING btree (approval_code) WHERE (approval_code IS NOT NULL);
CREATE INDEX payments_by_card ON public.payments_payment USING btree (token, created_at);
CREATE INDEX payments_by_last4 ON public.payments_payment USING btree (card_last4) WHERE (card_last4 IS NOT NULL);
CREATE INDEX payments_by_provider_ref ON public.payments_payment USING btree (provider_ref) WHERE (provider_ref IS NOT NULL);
CREATE INDEX payments_by_reference ON public.payments_payment USING btree (reference, merchant_id) WHERE (reference IS NOT NULL);
CREATE INDEX payments_by_store ON public.payments_payment USING btree (merchant_id, created_at, id);
CREATE INDEX payments_by_time ON public.payments_payment USING btree (created_at, id);
CREATE INDEX payments_move_payment_id_df7c0e9e ON public.payments_move USING btree (payment_id);
CREATE INDEX payments_refund_batch_part_id_5c740571 ON public.payments_refund USING btree (batch_part_id);
CREATE INDEX payments_refund_payment_id_a70693f7 ON public.payments_refund USING btree (payment_id);
CREATE INDEX payments_refund_provider_ref_b1fb7d63 ON public.payments_refund USING btree (provider_ref);
CREATE INDEX payments_riskdecision_payment_id_eb070371 ON public.payments_riskdecision USING btree (payment_id);
CREATE INDEX payments_to_recover ON public.payments_payment USING btree (recover_at) WHERE (recover_at IS NOT NULL);
CREATE INDEX payments_to_review ON public.payments_payment USING btree (id) WHERE needs_review;
CREATE INDEX payout_files_due ON public.funding_payoutfile USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE UNIQUE INDEX posting_taken_back_once ON public.settlement_reopening USING btree (line_id, journal_id);
CREATE INDEX pruned_keys ON public.payments_prunedkey USING btree (key_digest);
CREATE UNIQUE INDEX reader_paired_once ON public.acquirers_reader USING btree (acquirer_id, reference);
CREATE INDEX rebuilt_by_bank_key ON public.payments_acquirerrecord USING btree (bank_key) WHERE began_payment;
CREATE INDEX rebuilt_by_key_mark ON public.payments_acquirerrecord USING btree (key_mark) WHERE began_payment;
CREATE INDEX rebuilt_by_token ON public.payments_acquirerrecord USING btree (token) WHERE began_payment;
CREATE UNIQUE INDEX record_kept_once ON public.payments_acquirerrecord USING btree (acquirer_id, reference, type, amount, occurrence);
CREATE INDEX records_by_hold ON public.payments_acquirerrecord USING btree (hold_ref);
CREATE UNIQUE INDEX reference_taken_once ON public.payments_bankreference USING btree (acquirer_id, type, reference);
CREATE INDEX refunds_by_store ON public.payments_refund USING btree (merchant_id, created_at);
CREATE INDEX remakes ON public.payments_attempt USING btree (acquirer_id) WHERE ((raw_code)::text = ANY ((ARRAY['captured_outside'::character varying, 'capture_remade'::character varying, 'refund_remade'::character varying])::text[]));
CREATE INDEX reserves_held ON public.funding_reserve USING btree (release_date) WHERE (released_at IS NULL);
CREATE UNIQUE INDEX result_applied_once ON public.settlement_resultfile USING btree (acquirer_id, file_id, sequence) WHERE (refusal IS NULL);
CREATE INDEX results_due ON public.settlement_resultfile USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX returned_lines ON public.settlement_line USING btree (source_id) WHERE ((status)::text = 'returned'::text);
CREATE INDEX sales_by_part ON public.payments_payment USING btree (batch_part_id) WHERE (batch_part_id IS NOT NULL);
CREATE INDEX settlement_adjustment_payment_id_fd5226d7 ON public.settlement_adjustment USING btree (payment_id);
CREATE INDEX settlement_adjustment_row_id_b9942d85 ON public.settlement_adjustment USING btree (row_id);
CREATE INDEX settlement_manifest_path_aa2060eb_like ON public.settlement_manifest USING btree (path varchar_pattern_ops);
CREATE INDEX settlement_part_batch_id_eb51e882 ON public.settlement_part USING btree (batch_id);
CREATE INDEX settlement_part_path_eebd1618_like ON public.settlement_part USING btree (path varchar_pattern_ops);
CREATE INDEX settlement_realignment_call_id_1df9bc16 ON public.settlement_realignment USING btree (call_id);
CREATE INDEX settlement_realignment_exception_id_9cc80861 ON public.settlement_realignment USING btree (exception_id);
CREATE INDEX settlement_reopening_journal_id_a629f9e5 ON public.settlement_reopening USING btree (journal_id);
CREATE INDEX settlement_reopening_line_id_74573258 ON public.settlement_reopening USING btree (line_id);
CREATE INDEX settlement_resultfile_sha256_724bbfff ON public.settlement_resultfile USING btree (sha256);
CREATE INDEX settlement_resultfile_sha256_724bbfff_like ON public.settlement_resultfile USING btree (sha256 varchar_pattern_ops);
CREATE INDEX settlement_strayline_matched_line_id_37661d8b ON public.settlement_strayline USING btree (matched_line_id);
CREATE INDEX settlement_writeoff_approved_by_id_71438698 ON public.settlement_writeoff USING btree (approved_by_id);
CREATE INDEX settlement_writeoff_exception_id_23a7e9db ON public.settlement_writeoff USING btree (exception_id);
CREATE INDEX settlement_writeoff_proposed_by_id_5293c644 ON public.settlement_writeoff USING btree (proposed_by_id);
CREATE UNIQUE INDEX stray_kept_once ON public.settlement_strayline USING btree (result_id, "position");
CREATE INDEX stream ON public.webhooks_event USING btree (merchant_id, "position") WHERE ("position" IS NOT NULL);
CREATE INDEX totals_by_date ON public.ledger_daytotal USING btree (book_date);
CREATE INDEX unanswered ON public.payments_attempt USING btree (id) WHERE (processed_at IS NULL);
CREATE INDEX undecided_records ON public.payments_acquirerrecord USING btree (outcome) WHERE ((outcome)::text = ANY ((ARRAY['waiting'::character varying, 'unproved'::character varying])::text[]));
CREATE INDEX unfiled_refunds ON public.payments_refund USING btree (merchant_id, business_date) WHERE ((state)::text = 'succeeded'::text);
CREATE INDEX unfiled_sales ON public.payments_payment USING btree (merchant_id, acquirer_id, business_date, id) WHERE ((batch_part_id IS NULL) AND (business_date IS NOT NULL));
CREATE INDEX unmatched_entries ON public.funding_bankentry USING btree (account_id, booked_on) WHERE (matched_by IS NULL);
CREATE INDEX unsent_notices ON public.merchants_accessnotice USING btree (id) WHERE (sent_at IS NULL);
CREATE INDEX unsettled_sales ON public.payments_payment USING btree (acquirer_id, provider_ref) WHERE ((captured_at IS NOT NULL) AND (settled_at IS NULL) AND (written_off_at IS NULL));
CREATE INDEX unstored_restrictions ON public.core_restriction USING btree (id) WHERE (NOT is_stored);
CREATE INDEX unusual_payments ON public.payments_payment USING btree (state, created_at) WHERE ((state)::text = ANY ((ARRAY['created'::character varying, 'pending'::character varying, 'authorized'::character varying, 'failed'::character varying, 'cancelled'::character varying, 'expired'::character varying, 'refunded'::character varying, 'written_off'::character varying])::text[]));
CREATE INDEX webhooks_delivery_endpoint_id_6cbee67d ON public.webhooks_delivery USING btree (endpoint_id);
CREATE INDEX webhooks_delivery_event_id_b6f5af91 ON public.webhooks_delivery USING btree (event_id);
CREATE INDEX webhooks_deliveryattempt_delivery_id_a3a82286 ON public.webhooks_deliveryattempt USING btree (delivery_id);
CREATE INDEX webhooks_endpoint_merchant_id_cd019b43 ON public.webhooks_endpoint USING btree (merchant_id);
CREATE INDEX worklist_note_exception_id_a5598da0 ON public.worklist_note USING btree (exception_id);
CREATE INDEX worklist_workexception_owner_id_9d391e68 ON public.worklist_workexception USING btree (owner_id);
CREATE INDEX worklist_workexception_subject_id_fd29c23d ON public.worklist_workexception USING btree (subject_id);
CREATE TRIGGER pgtrigger_amount_is_final_34576 AFTER UPDATE OF amount, basis_points, sales_held_before, release_date ON public.funding_reserve FOR EACH ROW WHEN ((true AND ((((old.amount IS DISTINCT FROM new.amount) OR (old.basis_points IS DISTINCT FROM new.basis_points)) OR (old.sales_held_before IS DISTINCT FROM new.sales_held_before)) OR (old.release_date IS DISTINCT FROM new.release_date)))) EXECUTE FUNCTION public.pgtrigger_amount_is_final_34576();
COMMENT ON TRIGGER pgtrigger_amount_is_final_34576 ON public.funding_reserve IS '15216e0c60833479729403b627e58f4a0e48fb85';
CREATE TRIGGER pgtrigger_answer_is_final_87413 AFTER UPDATE OF status, body ON public.payments_keyedrequest FOR EACH ROW WHEN (((old.status IS NOT NULL) AND ((old.status IS DISTINCT FROM new.status) OR (old.body IS DISTINCT FROM new.body)))) EXECUTE FUNCTION public.pgtrigger_answer_is_final_87413();
COMMENT ON TRIGGER pgtrigger_answer_is_final_87413 ON public.payments_keyedrequest IS '224ddc97521d8376f92aac0e98c14d654990f3a9';
CREATE TRIGGER pgtrigger_append_only_0a556 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.operations_gapreport FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_0a556();
COMMENT ON TRIGGER pgtrigger_append_only_0a556 ON public.operations_gapreport IS '9634b1410d59775b6bcd7064be4739638fbfd72b';
CREATE TRIGGER pgtrigger_append_only_1081b BEFORE DELETE OR UPDATE OR TRUNCATE ON public.funding_statementpage FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_1081b();
COMMENT ON TRIGGER pgtrigger_append_only_1081b ON public.funding_statementpage IS 'f8a68f9f559cfe83a645afc7b86ff6453a2a739e';
CREATE TRIGGER pgtrigger_append_only_17d28 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.core_lineage FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_17d28();
COMMENT ON TRIGGER pgtrigger_append_only_17d28 ON public.core_lineage IS '4a6d9e87bc52245d45336a98c5b647492293c1a1';
CREATE TRIGGER pgtrigger_append_only_241f8 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.payments_move FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_241f8();
COMMENT ON TRIGGER pgtrigger_append_only_241f8 ON public.payments_move IS '235dfdd0e95da5ecb50d0934c036c7c9b419b99e';
CREATE TRIGGER pgtrigger_append_only_25eb8 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.settlement_waiver FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_25eb8();
COMMENT ON TRIGGER pgtrigger_append_only_25eb8 ON public.settlement_waiver IS '0657f279c803af9771ba0856c246fc5f2a360d64';
CREATE TRIGGER pgtrigger_append_only_37b86 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.funding_statementfile FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_37b86();
COMMENT ON TRIGGER pgtrigger_append_only_37b86 ON public.funding_statementfile IS '38076cda0c9ae2c4067f410c7675b56170c8027f';
CREATE TRIGGER pgtrigger_append_only_4d2c8 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.ledger_journal FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_4d2c8();
COMMENT ON TRIGGER pgtrigger_append_only_4d2c8 ON public.ledger_journal IS 'b03d78d4cba1a1c5f2c75b96ee40ea5d4b88d44b';
CREATE TRIGGER pgtrigger_append_only_68284 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.payments_bankreference FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_68284();
COMMENT ON TRIGGER pgtrigger_append_only_68284 ON public.payments_bankreference IS 'fc1fa3aa9126f3e0551f5588237ecf67dd1699a1';
CREATE TRIGGER pgtrigger_append_only_6cb61 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.disputes_moneychange FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_6cb61();
COMMENT ON TRIGGER pgtrigger_append_only_6cb61 ON public.disputes_moneychange IS '0604044b1279c90e0d3e781ef27a61238dc5b62d';
CREATE TRIGGER pgtrigger_append_only_73715 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.merchants_feeplan FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_73715();
COMMENT ON TRIGGER pgtrigger_append_only_73715 ON public.merchants_feeplan IS '7c865d2af6da1834ae4f6d99c12e7aa77839aca4';
CREATE TRIGGER pgtrigger_append_only_76eaf BEFORE DELETE OR UPDATE OR TRUNCATE ON public.settlement_realignment FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_76eaf();
COMMENT ON TRIGGER pgtrigger_append_only_76eaf ON public.settlement_realignment IS '9073a2c0b4df1a28e9ee050b718970e47e47974f';
CREATE TRIGGER pgtrigger_append_only_8bd74 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.funding_returnfile FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_8bd74();
COMMENT ON TRIGGER pgtrigger_append_only_8bd74 ON public.funding_returnfile IS 'd5977df3e5a451d7b5b5b72cfd50bc99354835dc';
CREATE TRIGGER pgtrigger_append_only_99ff3 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.ledger_reversal FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_99ff3();
COMMENT ON TRIGGER pgtrigger_append_only_99ff3 ON public.ledger_reversal IS '9ccb78f2ab29d8271ce2527a0fc49b315bfb972a';
CREATE TRIGGER pgtrigger_append_only_a040b BEFORE DELETE OR UPDATE OR TRUNCATE ON public.payments_riskdecision FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_a040b();
COMMENT ON TRIGGER pgtrigger_append_only_a040b ON public.payments_riskdecision IS 'fa59d3c91bf6f02f67c6689f0e6f9e7832a026f7';
CREATE TRIGGER pgtrigger_append_only_a1f55 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.worklist_note FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_a1f55();
COMMENT ON TRIGGER pgtrigger_append_only_a1f55 ON public.worklist_note IS 'd316bcb1378d086d422a8986aed75e19468e1e6b';
CREATE TRIGGER pgtrigger_append_only_af900 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.ledger_entry FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_af900();
COMMENT ON TRIGGER pgtrigger_append_only_af900 ON public.ledger_entry IS 'd6ce0e3b7596213e9e17076deb74c6339222045f';
CREATE TRIGGER pgtrigger_append_only_afcfb BEFORE DELETE OR UPDATE OR TRUNCATE ON public.funding_replacedday FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_afcfb();
COMMENT ON TRIGGER pgtrigger_append_only_afcfb ON public.funding_replacedday IS 'ce09389870f95fba98723174c9268ad94e4484e4';
CREATE TRIGGER pgtrigger_append_only_b6199 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.ledger_periodlock FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_b6199();
COMMENT ON TRIGGER pgtrigger_append_only_b6199 ON public.ledger_periodlock IS '63385f16622a77741bf5721c934d35fa1a4b394e';
CREATE TRIGGER pgtrigger_append_only_cdfc0 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.payments_prunedkey FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_cdfc0();
COMMENT ON TRIGGER pgtrigger_append_only_cdfc0 ON public.payments_prunedkey IS '43777a1ab130a12de8ad31c0160bdc8fa36f354b';
CREATE TRIGGER pgtrigger_append_only_d6e26 BEFORE DELETE OR UPDATE OR TRUNCATE ON public.settlement_reopening FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_append_only_d6e26();
COMMENT ON TRIGGER pgtrigger_append_only_d6e26 ON public.settlement_reopening IS 'f5add3a74532a8550c1ac0d78940cb292d759cfa';
CREATE TRIGGER pgtrigger_author_is_final_09d4a AFTER UPDATE OF given_by, access_from, is_by_staff ON public.payments_refund FOR EACH ROW WHEN ((true AND ((((old.given_by)::text IS DISTINCT FROM (new.given_by)::text) OR ((old.access_from)::text IS DISTINCT FROM (new.access_from)::text)) OR (old.is_by_staff IS DISTINCT FROM new.is_by_staff)))) EXECUTE FUNCTION public.pgtrigger_author_is_final_09d4a();
COMMENT ON TRIGGER pgtrigger_author_is_final_09d4a ON public.payments_refund IS '4dc8e20fe6a2c6468e1154cb24089ad671040880';
CREATE TRIGGER pgtrigger_booking_is_final_086f5 AFTER UPDATE OF account_id, booked_on, currency, amount, page_closing ON public.funding_bankentry FOR EACH ROW WHEN ((true AND (((((old.account_id IS DISTINCT FROM new.account_id) OR (old.booked_on IS DISTINCT FROM new.booked_on)) OR ((old.currency)::text IS DISTINCT FROM (new.currency)::text)) OR (old.amount IS DISTINCT FROM new.amount)) OR (old.page_closing IS DISTINCT FROM new.page_closing)))) EXECUTE FUNCTION public.pgtrigger_booking_is_final_086f5();
COMMENT ON TRIGGER pgtrigger_booking_is_final_086f5 ON public.funding_bankentry IS 'f5dff02329b9f90e3b684a0e3da6303ce2de4061';
CREATE TRIGGER pgtrigger_books_keep_their_meaning_1d9df AFTER UPDATE OF id, currency, funding ON public.merchants_merchant FOR EACH ROW WHEN ((true AND ((((old.id)::text IS DISTINCT FROM (new.id)::text) OR ((old.currency)::text IS DISTINCT FROM (new.currency)::text)) OR ((old.funding)::text IS DISTINCT FROM (new.funding)::text)))) EXECUTE FUNCTION public.pgtrigger_books_keep_their_meaning_1d9df();
COMMENT ON TRIGGER pgtrigger_books_keep_their_meaning_1d9df ON public.merchants_merchant IS 'dbbf16f8736aae67f2d17204ea8c681de468a64e';
CREATE TRIGGER pgtrigger_bytes_are_final_17b3a AFTER UPDATE OF sha256 ON public.settlement_manifest FOR EACH ROW WHEN (((old.sha256 IS NOT NULL) AND ((old.sha256)::text IS DISTINCT FROM (new.sha256)::text))) EXECUTE FUNCTION public.pgtrigger_bytes_are_final_17b3a();
COMMENT ON TRIGGER pgtrigger_bytes_are_final_17b3a ON public.settlement_manifest IS 'd326e31c4532e8c8f2d6d76f416b0c5489f990df';
CREATE TRIGGER pgtrigger_bytes_are_final_b8ae0 AFTER UPDATE OF sha256 ON public.funding_payoutfile FOR EACH ROW WHEN (((old.sha256 IS NOT NULL) AND ((old.sha256)::text IS DISTINCT FROM (new.sha256)::text))) EXECUTE FUNCTION public.pgtrigger_bytes_are_final_b8ae0();
COMMENT ON TRIGGER pgtrigger_bytes_are_final_b8ae0 ON public.funding_payoutfile IS '460b66b9a1bbd4e0d4542cd873b322ad115928b4';
CREATE TRIGGER pgtrigger_bytes_are_final_c0b01 AFTER UPDATE OF sha256 ON public.settlement_part FOR EACH ROW WHEN (((old.sha256 IS NOT NULL) AND ((old.sha256)::text IS DISTINCT FROM (new.sha256)::text))) EXECUTE FUNCTION public.pgtrigger_bytes_are_final_c0b01();
COMMENT ON TRIGGER pgtrigger_bytes_are_final_c0b01 ON public.settlement_part IS 'e95693180dfd59d2912126d4dbfa0e880e89ff89';
CREATE TRIGGER pgtrigger_call_is_final_15764 AFTER UPDATE OF acquirer_id, type, reference, amount ON public.payments_acquirerrecord FOR EACH ROW WHEN ((true AND (((((old.acquirer_id)::text IS DISTINCT FROM (new.acquirer_id)::text) OR ((old.type)::text IS DISTINCT FROM (new.type)::text)) OR ((old.reference)::text IS DISTINCT FROM (new.reference)::text)) OR (old.amount IS DISTINCT FROM new.amount)))) EXECUTE FUNCTION public.pgtrigger_call_is_final_15764();
COMMENT ON TRIGGER pgtrigger_call_is_final_15764 ON public.payments_acquirerrecord IS 'b1ab976d10cb7e124816878956b1768467904910';
CREATE TRIGGER pgtrigger_call_is_final_d3710 AFTER UPDATE OF merchant_id, payment_id, acquirer_id, type, purpose, bank_key ON public.payments_attempt FOR EACH ROW WHEN ((true AND (((((((old.merchant_id)::text IS DISTINCT FROM (new.merchant_id)::text) OR ((old.payment_id)::text IS DISTINCT FROM (new.payment_id)::text)) OR ((old.acquirer_id)::text IS DISTINCT FROM (new.acquirer_id)::text)) OR ((old.type)::text IS DISTINCT FROM (new.type)::text)) OR ((old.purpose)::text IS DISTINCT FROM (new.purpose)::text)) OR ((old.bank_key)::text IS DISTINCT FROM (new.bank_key)::text)))) EXECUTE FUNCTION public.pgtrigger_call_is_final_d3710();
COMMENT ON TRIGGER pgtrigger_call_is_final_d3710 ON public.payments_attempt IS 'de10e5d062dbc7d976c6f355ccbbc7a658c1115c';
CREATE TRIGGER pgtrigger_capture_is_final_45414 AFTER UPDATE OF amount_authorized, amount_captured, tip, fee, fee_tax, captured_at, business_date ON public.payments_payment FOR EACH ROW WHEN (((old.captured_at IS NOT NULL) AND (((((((old.amount_authorized IS DISTINCT FROM new.amount_authorized) OR (old.amount_captured IS DISTINCT FROM new.amount_captured)) OR (old.tip IS DISTINCT FROM new.tip)) OR (old.fee IS DISTINCT FROM new.fee)) OR (old.fee_tax IS DISTINCT FROM new.fee_tax)) OR (old.captured_at IS DISTINCT FROM new.captured_at)) OR (old.business_date IS DISTINCT FROM new.business_date)))) EXECUTE FUNCTION public.pgtrigger_capture_is_final_45414();
COMMENT ON TRIGGER pgtrigger_capture_is_final_45414 ON public.payments_payment IS '488c7da788025d660838d47282c6d9521f10cccf';
CREATE TRIGGER pgtrigger_card_is_final_46708 AFTER UPDATE OF token ON public.payments_payment FOR EACH ROW WHEN ((((old.state)::text <> 'pending'::text) AND ((old.token)::text IS DISTINCT FROM (new.token)::text))) EXECUTE FUNCTION public.pgtrigger_card_is_final_46708();
COMMENT ON TRIGGER pgtrigger_card_is_final_46708 ON public.payments_payment IS 'a592974f0a55a5c0b040b87dffd73eef127d6126';
CREATE TRIGGER pgtrigger_case_is_final_a0bde AFTER UPDATE OF merchant_id, payment_id, currency ON public.disputes_dispute FOR EACH ROW WHEN ((true AND ((((old.merchant_id)::text IS DISTINCT FROM (new.merchant_id)::text) OR ((old.payment_id)::text IS DISTINCT FROM (new.payment_id)::text)) OR ((old.currency)::text IS DISTINCT FROM (new.currency)::text)))) EXECUTE FUNCTION public.pgtrigger_case_is_final_a0bde();
COMMENT ON TRIGGER pgtrigger_case_is_final_a0bde ON public.disputes_dispute IS 'c38fefe92aea06b4d49e2ad61e5e2ad36ae786b8';
CREATE TRIGGER pgtrigger_contents_are_final_6cc46 AFTER UPDATE OF path, batch_id, sales_count, sales_total, refunds_count, refunds_total, shard, number ON public.settlement_part FOR EACH ROW WHEN ((true AND (((((((((old.path)::text IS DISTINCT FROM (new.path)::text) OR ((old.batch_id)::text IS DISTINCT FROM (new.batch_id)::text)) OR (old.sales_count IS DISTINCT FROM new.sales_count)) OR (old.sales_total IS DISTINCT FROM new.sales_total)) OR (old.refunds_count IS DISTINCT FROM new.refunds_count)) OR (old.refunds_total IS DISTINCT FROM new.refunds_total)) OR (old.shard IS DISTINCT FROM new.shard)) OR (old.number IS DISTINCT FROM new.number)))) EXECUTE FUNCTION public.pgtrigger_contents_are_final_6cc46();
COMMENT ON TRIGGER pgtrigger_contents_are_final_6cc46 ON public.settlement_part IS 'fd16889ea69334f8068c6ca6e258468346074016';
CREATE TRIGGER pgtrigger_contents_are_final_a5668 AFTER UPDATE OF path, bank_id, number, effective_date, count, total ON public.funding_payoutfile FOR EACH ROW WHEN ((true AND (((((((old.path)::text IS DISTINCT FROM (new.path)::text) OR ((old.bank_id)::text IS DISTINCT FROM (new.bank_id)::text)) OR (old.number IS DISTINCT FROM new.number)) OR (old.effective_date IS DISTINCT FROM new.effective_date)) OR (old.count IS DISTINCT FROM new.count)) OR (old.total IS DISTINCT FROM new.total)))) EXECUTE FUNCTION public.pgtrigger_contents_are_final_a5668();
COMMENT ON TRIGGER pgtrigger_contents_are_final_a5668 ON public.funding_payoutfile IS 'e19a8865df2897c8b10f51b7b370b7682fa135a2';
CREATE TRIGGER pgtrigger_contents_are_final_a6f55 AFTER UPDATE OF path, batch_id, sales_count, sales_total, refunds_count, refunds_total, parts_count ON public.settlement_manifest FOR EACH ROW WHEN ((true AND ((((((((old.path)::text IS DISTINCT FROM (new.path)::text) OR ((old.batch_id)::text IS DISTINCT FROM (new.batch_id)::text)) OR (old.sales_count IS DISTINCT FROM new.sales_count)) OR (old.sales_total IS DISTINCT FROM new.sales_total)) OR (old.refunds_count IS DISTINCT FROM new.refunds_count)) OR (old.refunds_total IS DISTINCT FROM new.refunds_total)) OR (old.parts_count IS DISTINCT FROM new.parts_count)))) EXECUTE FUNCTION public.pgtrigger_contents_are_final_a6f55();
COMMENT ON TRIGGER pgtrigger_contents_are_final_a6f55 ON public.settlement_manifest IS '9184fe379dfb135a73af8f5c69e0725ecafb937a';
CREATE TRIGGER pgtrigger_dated_in_an_open_period_4aac5 BEFORE INSERT ON public.ledger_journal FOR EACH ROW EXECUTE FUNCTION public.pgtrigger_dated_in_an_open_period_4aac5();
COMMENT ON TRIGGER pgtrigger_dated_in_an_open_period_4aac5 ON public.ledger_journal IS '6e39cc04c38355509a8664e810814d02a06eb872';
CREATE TRIGGER pgtrigger_dated_once_55166 AFTER UPDATE OF business_date ON public.payments_refund FOR EACH ROW WHEN (((old.business_date IS NOT NULL) AND (old.business_date IS DISTINCT FROM new.business_date))) EXECUTE FUNCTION public.pgtrigger_dated_once_55166();
COMMENT ON TRIGGER pgtrigger_dated_once_55166 ON public.payments_refund IS 'ea7f76a185e41068870bb11385c90ae94580b92f';
CREATE TRIGGER pgtrigger_decided_once_4d71a AFTER UPDATE OF decided_by_id, decided_at ON public.corrections_correction FOR EACH ROW WHEN ((((old.state)::text <> 'proposed'::text) AND ((old.decided_by_id IS DISTINCT FROM new.decided_by_id) OR (old.decided_at IS DISTINCT FROM new.decided_at)))) EXECUTE FUNCTION public.pgtrigger_decided_once_4d71a();
COMMENT ON TRIGGER pgtrigger_decided_once_4d71a ON public.corrections_correction IS 'f07f39c8c8a308e2db861fd5ed3b7a5a1e428725';
CREATE TRIGGER pgtrigger_decided_once_8380a AFTER UPDATE OF approved_by_id, approved_at, declined_by_id ON public.funding_payoutbankchange FOR EACH ROW WHEN ((((old.approved_at IS NOT NULL) OR (old.declined_by_id IS NOT NULL)) AND (((old.approved_by_id IS DISTINCT FROM new.approved_by_id) OR (old.approved_at IS DISTINCT FROM new.approved_at)) OR (old.declined_by_id IS DISTINCT FROM new.declined_by_id)))) EXECUTE FUNCTION public.pgtrigger_decided_once_8380a();
COMMENT ON TRIGGER pgtrigger_decided_once_8380a ON public.funding_payoutbankchange IS 'e9a0fe0d7936c5b442eb0b9541e7d47a666bbd99';
CREATE TRIGGER pgtrigger_details_are_final_63870 AFTER UPDATE OF merchant_id, holder, bank_code, number, proposed_by_id ON public.funding_bankaccount FOR EACH ROW WHEN ((true AND ((((((old.merchant_id)::text IS DISTINCT FROM (new.merchant_id)::text) OR ((old.holder)::text IS DISTINCT FROM (new.holder)::text)) OR (old.bank_code IS DISTINCT FROM new.bank_code)) OR (old.number IS DISTINCT FROM new.number)) OR (old.proposed_by_id IS DISTINCT FROM new.proposed_by_id)))) EXECUTE FUNCTION public.pgtrigger_details_are_final_63870();
COMMENT ON TRIGGER pgtrigger_details_are_final_63870 ON public.funding_bankaccount IS '15bee92c65b4c9a687f01e36179cde49b7362ad3';
CREATE TRIGGER pgtrigger_details_are_final_a5a17 AFTER UPDATE OF currency, holder, bank_code, number, company_id, proposed_by_id, sftp_url, sftp_host_key, sftp_secret ON public.funding_payoutbankchange FOR EACH ROW WHEN ((true AND ((((((((((old.currency)::text IS DISTINCT FROM (new.currency)::text) OR ((old.holder)::text IS DISTINCT FROM (new.holder)::text)) OR (old.bank_code IS DISTINCT FROM new.bank_code)) OR (old.number IS DISTINCT FROM new.number)) OR ((old.company_id)::text IS DISTINCT FROM (new.company_id)::text)) OR (old.proposed_by_id IS DISTINCT FROM new.proposed_by_id)) OR ((old.sftp_url)::text IS DISTINCT FROM (new.sftp_url)::text)) OR (old.sftp_host_key IS DISTINCT FROM new.sftp_host_key)) OR (old.sftp_secret IS DISTINCT FROM new.sftp_secret)))) EXECUTE FUNCTION public.pgtrigger_details_are_final_a5a17();
COMMENT ON TRIGGER pgtrigger_details_are_final_a5a17 ON public.funding_payoutbankchange IS 'e0a4f5dcd78fcb2949e3fd9f0ade9669b4189532';
CREATE TRIGGER pgtrigger_event_is_final_36902 AFTER UPDATE OF acquirer_id, reference, document ON public.inbox_inboundevent FOR EACH ROW WHEN ((true AND ((((old.acquirer_id)::text IS DISTINCT FROM (new.acquirer_id)::text) OR ((old.reference)::text IS DISTINCT FROM (new.reference)::text)) OR (old.document IS DISTINCT FROM new.document)))) EXECUTE FUNCTION public.pgtrigger_event_is_final_36902();
COMMENT ON TRIGGER pgtrigger_event_is_final_36902 ON public.inbox_inboundevent IS 'dd07a9195d21cb5aa7f8cc4945a3a9cedbc9ab74';
CREATE TRIGGER pgtrigger_fee_booked_once_db956 AFTER UPDATE OF fee_booked_at, entry_id, amount, fee ON public.funding_expectation FOR EACH ROW WHEN (((old.fee_booked_at IS NOT NULL) AND ((((old.fee_booked_at IS DISTINCT FROM new.fee_booked_at) OR ((old.entry_id)::text IS DISTINCT FROM (new.entry_id)::text)) OR (old.amount IS DISTINCT FROM new.amount)) OR (old.fee IS DISTINCT FROM new.fee)))) EXECUTE FUNCTION public.pgtrigger_fee_booked_once_db956();
COMMENT ON TRIGGER pgtrigger_fee_booked_once_db956 ON public.funding_expectation IS 'f9b04d5843d7b346a52565d7074acfb9c3327a43';
CREATE TRIGGER pgtrigger_finding_is_final_34d06 AFTER UPDATE OF number, merchant_id, amount_posted ON public.worklist_workexception FOR EACH ROW WHEN ((true AND (((old.number IS DISTINCT FROM new.number) OR ((old.merchant_id)::text IS DISTINCT FROM (new.merchant_id)::text)) OR (old.amount_posted IS DISTINCT FROM new.amount_posted)))) EXECUTE FUNCTION public.pgtrigger_finding_is_final_34d06();
COMMENT ON TRIGGER pgtrigger_finding_is_final_34d06 ON public.worklist_workexception IS 'adba799f811b4a31a5a7b4e8e840a2655cc2fae9';
CREATE CONSTRAINT TRIGGER pgtrigger_has_entries_df552 AFTER INSERT ON public.ledger_journal DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION public.pgtrigger_has_entries_df552();
COMMENT ON TRIGGER pgtrigger_has_entries_df552 ON public.ledger_journal IS 'ec4cdeee1663cc22ed84b95ce2fcb9231c866417';
CREATE TRIGGER pgtrigger_in_one_deposit_592b4 AFTER UPDATE OF deposit_id ON public.funding_deposititem FOR EACH ROW WHEN (((old.deposit_id IS NOT NULL) AND ((old.deposit_id)::text IS DISTINCT FROM (new.deposit_id)::text))) EXECUTE FUNCTION public.pgtrigger_in_one_deposit_592b4();
COMMENT ON TRIGGER pgtrigger_in_one_deposit_592b4 ON public.funding_deposititem IS '775b301e17eaa77917dd2dded680158168b2b55f';
CREATE TRIGGER pgtrigger_joins_an_open_batch_677b2 BEFORE INSERT ON public.settlement_part FOR EACH ROW EXECUTE FUNCTION public.pgtrigger_joins_an_open_batch_677b2();
COMMENT ON TRIGGER pgtrigger_joins_an_open_batch_677b2 ON public.settlement_part IS 'a944756da5fee3157979182a80c9fb8a316d315e';
CREATE TRIGGER pgtrigger_leaves_a_pruned_key_f1df8 AFTER DELETE ON public.payments_keyedrequest FOR EACH ROW WHEN ((old.is_hold AND (old.payment_id IS NOT NULL))) EXECUTE FUNCTION public.pgtrigger_leaves_a_pruned_key_f1df8();
COMMENT ON TRIGGER pgtrigger_leaves_a_pruned_key_f1df8 ON public.payments_keyedrequest IS '1aee6766e9ba09e1bcd66ce14f12a136b38054a8';
CREATE TRIGGER pgtrigger_legal_moves_39b77 AFTER UPDATE OF state ON public.settlement_part FOR EACH ROW WHEN ((((old.state)::text <> (new.state)::text) AND ((((old.state)::text || '>'::text) || (new.state)::text) <> ALL ('{ack_receipt>result_applied,submitted>ack_receipt,submitted>result_applied,submitted>uploaded,submitted>withdrawn,uploaded>ack_receipt,uploaded>result_applied,uploaded>submitted,uploaded>withdrawn,writing>result_applied,writing>uploaded,writing>withdrawn}'::text[])))) EXECUTE FUNCTION public.pgtrigger_legal_moves_39b77();
COMMENT ON TRIGGER pgtrigger_legal_moves_39b77 ON public.settlement_part IS '0beb809bfddf20e676082d757e3bf27dfe397b7d';
CREATE TRIGGER pgtrigger_legal_moves_64595 AFTER UPDATE OF state ON public.payments_payment FOR EACH ROW WHEN ((((old.state)::text <> (new.state)::text) AND ((((old.state)::text || '>'::text) || (new.state)::text) <> ALL ('{authorized>cancelled,authorized>captured,authorized>expired,captured>refunded,captured>settled,captured>settling,captured>written_off,created>authorized,created>cancelled,created>failed,created>pending,pending>authorized,pending>cancelled,pending>expired,pending>failed,refunded>captured,refunded>settled,refunded>settling,settled>refunded,settled>settling,settled>written_off,settling>captured,settling>refunded,settling>settled,settling>written_off,written_off>captured,written_off>refunded,written_off>settled,written_off>settling}'::text[])))) EXECUTE FUNCTION public.pgtrigger_legal_moves_64595();
COMMENT ON TRIGGER pgtrigger_legal_moves_64595 ON public.payments_payment IS '1d1d5c8a3d50817b04c8af6f36c1b7e6dffdcec8';
CREATE TRIGGER pgtrigger_legal_moves_806d1 AFTER UPDATE OF state ON public.funding_deposit FOR EACH ROW WHEN ((((old.state)::text <> (new.state)::text) AND ((((old.state)::text || '>'::text) || (new.state)::text) <> ALL ('{due>carried,due>paid,due>sent,paid>due,paid>returned,paid>sent,sent>paid,sent>returned}'::text[])))) EXECUTE FUNCTION public.pgtrigger_legal_moves_806d1();
COMMENT ON TRIGGER pgtrigger_legal_moves_806d1 ON public.funding_deposit IS '9fac0a2ea065f0e677b40824c9747882e3c14b40';
CREATE TRIGGER pgtrigger_legal_moves_8ec17 AFTER UPDATE OF state ON public.settlement_manifest FOR EACH ROW WHEN ((((old.state)::text <> (new.state)::text) AND ((((old.state)::text || '>'::text) || (new.state)::text) <> ALL ('{ack_receipt>result_applied,submitted>ack_receipt,submitted>result_applied,submitted>uploaded,submitted>withdrawn,uploaded>ack_receipt,uploaded>result_applied,uploaded>submitted,uploaded>withdrawn,writing>result_applied,writing>uploaded,writing>withdrawn}'::text[])))) EXECUTE FUNCTION public.pgtrigger_legal_moves_8ec17();
COMMENT ON TRIGGER pgtrigger_legal_moves_8ec17 ON public.settlement_manifest IS '3645668fe4dd4dba81986add8c18d1bf9068b60f';
CREATE TRIGGER pgtrigger_legal_moves_dd695 AFTER UPDATE OF state ON public.funding_payoutfile FOR EACH ROW WHEN ((((old.state)::text <> (new.state)::text) AND ((((old.state)::text || '>'::text) || (new.state)::text) <> ALL ('{ack_receipt>result_applied,ack_receipt>submitted,submitted>ack_receipt,submitted>result_applied,submitted>uploaded,submitted>withdrawn,uploaded>ack_receipt,uploaded>result_applied,uploaded>submitted,uploaded>withdrawn,writing>result_applied,writing>uploaded,writing>withdrawn}'::text[])))) EXECUTE FUNCTION public.pgtrigger_legal_moves_dd695();
COMMENT ON TRIGGER pgtrigger_legal_moves_dd695 ON public.funding_payoutfile IS '74381306c24f58823ebbc68540218f7f86cb527f';
CREATE TRIGGER pgtrigger_legal_moves_e8993 AFTER UPDATE OF state ON public.corrections_correction FOR EACH ROW WHEN ((((old.state)::text <> (new.state)::text) AND ((((old.state)::text || '>'::text) || (new.state)::text) <> ALL ('{proposed>approved,proposed>declined}'::text[])))) EXECUTE FUNCTION public.pgtrigger_legal_moves_e8993();
COMMENT ON TRIGGER pgtrigger_legal_moves_e8993 ON public.corrections_correction IS 'aa3c78390884a49c6847bde0383a5a29f2e07a99';
CREATE TRIGGER pgtrigger_legal_moves_ff9bf AFTER UPDATE OF state ON public.payments_refund FOR EACH ROW WHEN ((((old.state)::text <> (new.state)::text) AND ((((old.state)::text || '>'::text) || (new.state)::text) <> ALL ('{failed>settled,failed>succeeded,pending>failed,pending>succeeded,settled>failed,settled>settling,settling>failed,settling>settled,settling>succeeded,succeeded>failed,succeeded>settling}'::text[])))) EXECUTE FUNCTION public.pgtrigger_legal_moves_ff9bf();
COMMENT ON TRIGGER pgtrigger_legal_moves_ff9bf ON public.payments_refund IS '038671ccea2a0fccd7075ebd1c175b9d145e02e6';
CREATE TRIGGER pgtrigger_line_is_frozen_7fcae AFTER UPDATE OF part_id, merchant_id, kind, source_id, provider_ref, currency, amount, tip, business_date ON public.settlement_line FOR EACH ROW WHEN ((true AND ((((((((((old.part_id)::text IS DISTINCT FROM (new.part_id)::text) OR ((old.merchant_id)::text IS DISTINCT FROM (new.merchant_id)::text)) OR ((old.kind)::text IS DISTINCT FROM (new.kind)::text)) OR ((old.source_id)::text IS DISTINCT FROM (new.source_id)::text)) OR ((old.provider_ref)::text IS DISTINCT FROM (new.provider_ref)::text)) OR ((old.currency)::text IS DISTINCT FROM (new.currency)::text)) OR (old.amount IS DISTINCT FROM new.amount)) OR (old.tip IS DISTINCT FROM new.tip)) OR (old.business_date IS DISTINCT FROM new.business_date)))) EXECUTE FUNCTION public.pgtrigger_line_is_frozen_7fcae();
COMMENT ON TRIGGER pgtrigger_line_is_frozen_7fcae ON public.settlement_line IS '4d9ae7dd7e479481fd8ea57134119b341cb1da64';
CREATE TRIGGER pgtrigger_matched_once_6ae3b AFTER UPDATE OF matched_by, difference ON public.funding_bankentry FOR EACH ROW WHEN (((old.matched_by IS NOT NULL) AND (new.matched_by IS NOT NULL) AND (((old.matched_by)::text IS DISTINCT FROM (new.matched_by)::text) OR (old.difference IS DISTINCT FROM new.difference)))) EXECUTE FUNCTION public.pgtrigger_matched_once_6ae3b();
COMMENT ON TRIGGER pgtrigger_matched_once_6ae3b ON public.funding_bankentry IS '1aa3a015585ce92d01250f02c18e3dbfae9c27b8';
CREATE TRIGGER pgtrigger_matched_once_d4024 AFTER UPDATE OF matched_line_id ON public.settlement_strayline FOR EACH ROW WHEN (((old.matched_line_id IS NOT NULL) AND (new.matched_line_id IS NOT NULL) AND (old.matched_line_id IS DISTINCT FROM new.matched_line_id))) EXECUTE FUNCTION public.pgtrigger_matched_once_d4024();
COMMENT ON TRIGGER pgtrigger_matched_once_d4024 ON public.settlement_strayline IS 'ccd82d6ecdc901dfc1b85612a8a54d4719f87016';
CREATE TRIGGER pgtrigger_met_once_bc576 AFTER UPDATE OF entry_id, amount, fee ON public.funding_expectation FOR EACH ROW WHEN (((old.entry_id IS NOT NULL) AND (new.entry_id IS NOT NULL) AND ((((old.entry_id)::text IS DISTINCT FROM (new.entry_id)::text) OR (old.amount IS DISTINCT FROM new.amount)) OR (old.fee IS DISTINCT FROM new.fee)))) EXECUTE FUNCTION public.pgtrigger_met_once_bc576();
COMMENT ON TRIGGER pgtrigger_met_once_bc576 ON public.funding_expectation IS 'd7cf6a60269e1eca41013642c312f2b8828eed34';
CREATE TRIGGER pgtrigger_movement_is_final_2ab7b AFTER UPDATE OF kind, store_id, acquirer_id, deposit_id, currency, expected_on ON public.funding_expectation FOR EACH ROW WHEN ((true AND (((((((old.kind)::text IS DISTINCT FROM (new.kind)::text) OR ((old.store_id)::text IS DISTINCT FROM (new.store_id)::text)) OR ((old.acquirer_id)::text IS DISTINCT FROM (new.acquirer_id)::text)) OR ((old.deposit_id)::text IS DISTINCT FROM (new.deposit_id)::text)) OR ((old.currency)::text IS DISTINCT FROM (new.currency)::text)) OR (old.expected_on IS DISTINCT FROM new.expected_on)))) EXECUTE FUNCTION public.pgtrigger_movement_is_final_2ab7b();
COMMENT ON TRIGGER pgtrigger_movement_is_final_2ab7b ON public.funding_expectation IS '85da4f953c2b0f129eafcd066781a4d8897f8946';
CREATE TRIGGER pgtrigger_never_deleted_075ea BEFORE DELETE OR TRUNCATE ON public.payments_payment FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_075ea();
COMMENT ON TRIGGER pgtrigger_never_deleted_075ea ON public.payments_payment IS 'cd0067e8c301bd76df0cf28f38200f05e0845140';
CREATE TRIGGER pgtrigger_never_deleted_08d1e BEFORE DELETE OR TRUNCATE ON public.funding_deposititem FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_08d1e();
COMMENT ON TRIGGER pgtrigger_never_deleted_08d1e ON public.funding_deposititem IS '96980687b983ede5eaa29f811435d5bc32dda31f';
CREATE TRIGGER pgtrigger_never_deleted_0bac4 BEFORE DELETE OR TRUNCATE ON public.merchants_accessnotice FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_0bac4();
COMMENT ON TRIGGER pgtrigger_never_deleted_0bac4 ON public.merchants_accessnotice IS '36c31acc7a6eab9a6b505d4a1a97fe04496d663a';
CREATE TRIGGER pgtrigger_never_deleted_0f324 BEFORE DELETE OR TRUNCATE ON public.disputes_dispute FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_0f324();
COMMENT ON TRIGGER pgtrigger_never_deleted_0f324 ON public.disputes_dispute IS 'a2344fe6590b7899f4de44f5ff8edbdab54dccbf';
CREATE TRIGGER pgtrigger_never_deleted_0f386 BEFORE DELETE OR TRUNCATE ON public.settlement_adjustment FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_0f386();
COMMENT ON TRIGGER pgtrigger_never_deleted_0f386 ON public.settlement_adjustment IS '61d0b94f720e99a0778d04a9fbb3758b7553ddcf';
CREATE TRIGGER pgtrigger_never_deleted_0feba BEFORE DELETE OR TRUNCATE ON public.settlement_manifest FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_0feba();
COMMENT ON TRIGGER pgtrigger_never_deleted_0feba ON public.settlement_manifest IS 'b5ff1d1fb48e57d780e2b2adc83a83d180bffffe';
CREATE TRIGGER pgtrigger_never_deleted_28096 BEFORE DELETE OR TRUNCATE ON public.funding_deposit FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_28096();
COMMENT ON TRIGGER pgtrigger_never_deleted_28096 ON public.funding_deposit IS '814650a721de6d8136c45243c6f5968209102b16';
CREATE TRIGGER pgtrigger_never_deleted_2a38f BEFORE DELETE OR TRUNCATE ON public.payments_acquirerrecord FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_2a38f();
COMMENT ON TRIGGER pgtrigger_never_deleted_2a38f ON public.payments_acquirerrecord IS 'bfe16a0ab2936b24aa0e0131e0b84b56a925f0be';
CREATE TRIGGER pgtrigger_never_deleted_3ed8e BEFORE DELETE OR TRUNCATE ON public.settlement_strayline FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_3ed8e();
COMMENT ON TRIGGER pgtrigger_never_deleted_3ed8e ON public.settlement_strayline IS 'ed4ff0feea4a4b5bf9af734a55947a875d1bb817';
CREATE TRIGGER pgtrigger_never_deleted_44196 BEFORE DELETE OR TRUNCATE ON public.funding_bankaccount FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_44196();
COMMENT ON TRIGGER pgtrigger_never_deleted_44196 ON public.funding_bankaccount IS '40ff3cdf7459b4cd72dbdbdc4e4ea14421531255';
CREATE TRIGGER pgtrigger_never_deleted_5fdf1 BEFORE DELETE OR TRUNCATE ON public.funding_reserve FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_5fdf1();
COMMENT ON TRIGGER pgtrigger_never_deleted_5fdf1 ON public.funding_reserve IS '92bd46f210a0fe3da89e86cf872164098ab22b1a';
CREATE TRIGGER pgtrigger_never_deleted_6d208 BEFORE DELETE OR TRUNCATE ON public.settlement_resultfile FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_6d208();
COMMENT ON TRIGGER pgtrigger_never_deleted_6d208 ON public.settlement_resultfile IS '9b4b1c225573f9dee7bc7e2ff621c3a3cdc6ff3e';
CREATE TRIGGER pgtrigger_never_deleted_8350e BEFORE DELETE OR TRUNCATE ON public.funding_payout FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_8350e();
COMMENT ON TRIGGER pgtrigger_never_deleted_8350e ON public.funding_payout IS 'ee9d5ea9c019ea0942638dd1e0b0c75ab0bc1b7c';
CREATE TRIGGER pgtrigger_never_deleted_8b2c0 BEFORE DELETE OR TRUNCATE ON public.settlement_writeoff FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_8b2c0();
COMMENT ON TRIGGER pgtrigger_never_deleted_8b2c0 ON public.settlement_writeoff IS '66f603718a271da3cac72e1064d8256b64283cf1';
CREATE TRIGGER pgtrigger_never_deleted_8e0ff BEFORE DELETE OR TRUNCATE ON public.settlement_part FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_8e0ff();
COMMENT ON TRIGGER pgtrigger_never_deleted_8e0ff ON public.settlement_part IS '59593ec1ebc23c70f826f63940ae2f8d3fa172c2';
CREATE TRIGGER pgtrigger_never_deleted_9db84 BEFORE DELETE OR TRUNCATE ON public.funding_bankentry FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_9db84();
COMMENT ON TRIGGER pgtrigger_never_deleted_9db84 ON public.funding_bankentry IS '0d18da0740fb66a8a2df0336a227b2007ba4034b';
CREATE TRIGGER pgtrigger_never_deleted_a1b5f BEFORE DELETE OR TRUNCATE ON public.funding_payoutbankchange FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_a1b5f();
COMMENT ON TRIGGER pgtrigger_never_deleted_a1b5f ON public.funding_payoutbankchange IS '1719e09a41fc9687dfad212214799ac6a78da173';
CREATE TRIGGER pgtrigger_never_deleted_b2aaf BEFORE DELETE OR TRUNCATE ON public.settlement_line FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_b2aaf();
COMMENT ON TRIGGER pgtrigger_never_deleted_b2aaf ON public.settlement_line IS '936d4fb96ffabdeb023f0150ec24d44f7ed36174';
CREATE TRIGGER pgtrigger_never_deleted_c3c12 BEFORE DELETE OR TRUNCATE ON public.corrections_correction FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_c3c12();
COMMENT ON TRIGGER pgtrigger_never_deleted_c3c12 ON public.corrections_correction IS '99fe75509c6e06252b981ba58bbaa27e44a858d3';
CREATE TRIGGER pgtrigger_never_deleted_c8f91 BEFORE DELETE OR TRUNCATE ON public.funding_expectation FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_c8f91();
COMMENT ON TRIGGER pgtrigger_never_deleted_c8f91 ON public.funding_expectation IS 'dc770d4c5950b5f7c735c018bdaf4e50b52bb261';
CREATE TRIGGER pgtrigger_never_deleted_cad55 BEFORE DELETE OR TRUNCATE ON public.core_restriction FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_cad55();
COMMENT ON TRIGGER pgtrigger_never_deleted_cad55 ON public.core_restriction IS '7172ac2428aa488ed2b4e8366fa794ae158353a9';
CREATE TRIGGER pgtrigger_never_deleted_d2e41 BEFORE DELETE OR TRUNCATE ON public.funding_payoutfile FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_d2e41();
COMMENT ON TRIGGER pgtrigger_never_deleted_d2e41 ON public.funding_payoutfile IS '9378b7e6940ebc374498f1b14ed494cb141f08f6';
CREATE TRIGGER pgtrigger_never_deleted_e31d9 BEFORE DELETE OR TRUNCATE ON public.worklist_workexception FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_e31d9();
COMMENT ON TRIGGER pgtrigger_never_deleted_e31d9 ON public.worklist_workexception IS 'f2963bfc9159694bca63243b97a97338da57be52';
CREATE TRIGGER pgtrigger_never_deleted_eb540 BEFORE DELETE OR TRUNCATE ON public.payments_attempt FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_eb540();
COMMENT ON TRIGGER pgtrigger_never_deleted_eb540 ON public.payments_attempt IS 'ee9daff2638c7680e277e05d0523556ec04570e0';
CREATE TRIGGER pgtrigger_never_deleted_eb90c BEFORE DELETE OR TRUNCATE ON public.payments_refund FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_eb90c();
COMMENT ON TRIGGER pgtrigger_never_deleted_eb90c ON public.payments_refund IS '9ccc9a84d9d8ff477a8921c5603db935fe926350';
CREATE TRIGGER pgtrigger_never_deleted_fdd64 BEFORE DELETE OR TRUNCATE ON public.operations_gap FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_never_deleted_fdd64();
COMMENT ON TRIGGER pgtrigger_never_deleted_fdd64 ON public.operations_gap IS '315e27c8954207593e18ba90f68ff878a808f4c2';
CREATE TRIGGER pgtrigger_never_reopens_6b9b6 AFTER UPDATE OF closed_at ON public.settlement_batch FOR EACH ROW WHEN (((old.closed_at IS NOT NULL) AND (old.closed_at IS DISTINCT FROM new.closed_at))) EXECUTE FUNCTION public.pgtrigger_never_reopens_6b9b6();
COMMENT ON TRIGGER pgtrigger_never_reopens_6b9b6 ON public.settlement_batch IS '491868c68fc33feea0615de5dbcfdb66f893b8ed';
CREATE TRIGGER pgtrigger_order_is_final_00ddd AFTER UPDATE OF id, merchant_id, payment_id, currency, amount, tip ON public.payments_refund FOR EACH ROW WHEN ((true AND (((((((old.id)::text IS DISTINCT FROM (new.id)::text) OR ((old.merchant_id)::text IS DISTINCT FROM (new.merchant_id)::text)) OR ((old.payment_id)::text IS DISTINCT FROM (new.payment_id)::text)) OR ((old.currency)::text IS DISTINCT FROM (new.currency)::text)) OR (old.amount IS DISTINCT FROM new.amount)) OR (old.tip IS DISTINCT FROM new.tip)))) EXECUTE FUNCTION public.pgtrigger_order_is_final_00ddd();
COMMENT ON TRIGGER pgtrigger_order_is_final_00ddd ON public.payments_refund IS '1fc22ce6e3559b2b3570ed2e393d03fb13de9480';
CREATE TRIGGER pgtrigger_order_is_final_2ac76 AFTER UPDATE OF id, merchant_id, currency, amount ON public.payments_payment FOR EACH ROW WHEN ((true AND (((((old.id)::text IS DISTINCT FROM (new.id)::text) OR ((old.merchant_id)::text IS DISTINCT FROM (new.merchant_id)::text)) OR ((old.currency)::text IS DISTINCT FROM (new.currency)::text)) OR (old.amount IS DISTINCT FROM new.amount)))) EXECUTE FUNCTION public.pgtrigger_order_is_final_2ac76();
COMMENT ON TRIGGER pgtrigger_order_is_final_2ac76 ON public.payments_payment IS 'f7da5a62077f7145f44c804b503544242646c16f';
CREATE TRIGGER pgtrigger_order_is_final_98819 AFTER UPDATE OF deposit_id, file_id, account_id, reference ON public.funding_payout FOR EACH ROW WHEN ((true AND (((((old.deposit_id)::text IS DISTINCT FROM (new.deposit_id)::text) OR ((old.file_id)::text IS DISTINCT FROM (new.file_id)::text)) OR ((old.account_id)::text IS DISTINCT FROM (new.account_id)::text)) OR ((old.reference)::text IS DISTINCT FROM (new.reference)::text)))) EXECUTE FUNCTION public.pgtrigger_order_is_final_98819();
COMMENT ON TRIGGER pgtrigger_order_is_final_98819 ON public.funding_payout IS '608d4673e88325816fc04e03b62828e844d75fa5';
CREATE TRIGGER pgtrigger_original_is_final_0513b AFTER UPDATE OF acquirer_id, path, sha256, refusal ON public.settlement_resultfile FOR EACH ROW WHEN ((true AND (((((old.acquirer_id)::text IS DISTINCT FROM (new.acquirer_id)::text) OR ((old.path)::text IS DISTINCT FROM (new.path)::text)) OR ((old.sha256)::text IS DISTINCT FROM (new.sha256)::text)) OR ((old.refusal)::text IS DISTINCT FROM (new.refusal)::text)))) EXECUTE FUNCTION public.pgtrigger_original_is_final_0513b();
COMMENT ON TRIGGER pgtrigger_original_is_final_0513b ON public.settlement_resultfile IS '405ef9c51ee9709555d68e382f8eab8e16b980c0';
CREATE TRIGGER pgtrigger_outcome_is_final_da5ac AFTER UPDATE OF status, amount, amount_to_reverse, tip, most_capturable, provider_ref ON public.payments_attempt FOR EACH ROW WHEN (((old.processed_at IS NOT NULL) AND (((((((old.status)::text IS DISTINCT FROM (new.status)::text) OR (old.amount IS DISTINCT FROM new.amount)) OR (old.amount_to_reverse IS DISTINCT FROM new.amount_to_reverse)) OR (old.tip IS DISTINCT FROM new.tip)) OR (old.most_capturable IS DISTINCT FROM new.most_capturable)) OR ((old.provider_ref)::text IS DISTINCT FROM (new.provider_ref)::text)))) EXECUTE FUNCTION public.pgtrigger_outcome_is_final_da5ac();
COMMENT ON TRIGGER pgtrigger_outcome_is_final_da5ac ON public.payments_attempt IS '6a7f0ceed55c90ecad3dabb9141239eac0348da9';
CREATE TRIGGER pgtrigger_payout_is_final_45f9f AFTER UPDATE OF payout, other_fees ON public.settlement_resultfile FOR EACH ROW WHEN ((true AND ((old.payout IS DISTINCT FROM new.payout) OR (old.other_fees IS DISTINCT FROM new.other_fees)))) EXECUTE FUNCTION public.pgtrigger_payout_is_final_45f9f();
COMMENT ON TRIGGER pgtrigger_payout_is_final_45f9f ON public.settlement_resultfile IS '2747b12bf7715ab25bc44429c9b8a9a037521209';
CREATE TRIGGER pgtrigger_posted_once_3f346 AFTER UPDATE OF status, payment_id, refund_id, earlier_journal_id, booked_to_id ON public.settlement_adjustment FOR EACH ROW WHEN (((((old.status)::text = 'posted'::text) OR (((old.status)::text = 'booked'::text) AND ((new.status)::text <> ALL ((ARRAY['unmatched'::character varying, 'unbooked'::character varying])::text[])))) AND ((((((old.status)::text IS DISTINCT FROM (new.status)::text) OR ((old.payment_id)::text IS DISTINCT FROM (new.payment_id)::text)) OR ((old.refund_id)::text IS DISTINCT FROM (new.refund_id)::text)) OR ((old.earlier_journal_id)::text IS DISTINCT FROM (new.earlier_journal_id)::text)) OR ((old.booked_to_id)::text IS DISTINCT FROM (new.booked_to_id)::text)))) EXECUTE FUNCTION public.pgtrigger_posted_once_3f346();
COMMENT ON TRIGGER pgtrigger_posted_once_3f346 ON public.settlement_adjustment IS 'e5915c65fc99f6579d1e91dfee58a170392540c6';
CREATE TRIGGER pgtrigger_proposal_is_final_972ae AFTER UPDATE OF kind, summary, reason, merchant_id, payment_id, acquirer_id, currency, amount, debit, credit, exception_id, deposit_id, bank_entry_id, manual_journal_id, proposed_by_id ON public.corrections_correction FOR EACH ROW WHEN ((true AND ((((((((((((((((old.kind)::text IS DISTINCT FROM (new.kind)::text) OR (old.summary IS DISTINCT FROM new.summary)) OR (old.reason IS DISTINCT FROM new.reason)) OR ((old.merchant_id)::text IS DISTINCT FROM (new.merchant_id)::text)) OR ((old.payment_id)::text IS DISTINCT FROM (new.payment_id)::text)) OR ((old.acquirer_id)::text IS DISTINCT FROM (new.acquirer_id)::text)) OR ((old.currency)::text IS DISTINCT FROM (new.currency)::text)) OR (old.amount IS DISTINCT FROM new.amount)) OR ((old.debit)::text IS DISTINCT FROM (new.debit)::text)) OR ((old.credit)::text IS DISTINCT FROM (new.credit)::text)) OR ((old.exception_id)::text IS DISTINCT FROM (new.exception_id)::text)) OR ((old.deposit_id)::text IS DISTINCT FROM (new.deposit_id)::text)) OR ((old.bank_entry_id)::text IS DISTINCT FROM (new.bank_entry_id)::text)) OR ((old.manual_journal_id)::text IS DISTINCT FROM (new.manual_journal_id)::text)) OR (old.proposed_by_id IS DISTINCT FROM new.proposed_by_id)))) EXECUTE FUNCTION public.pgtrigger_proposal_is_final_972ae();
COMMENT ON TRIGGER pgtrigger_proposal_is_final_972ae ON public.corrections_correction IS 'a81e58d4a661546c3a0cf7de88806213978c3cbf';
CREATE TRIGGER pgtrigger_proposal_is_final_ef7ae AFTER UPDATE OF exception_id, amount, account, proposed_by_id ON public.settlement_writeoff FOR EACH ROW WHEN ((true AND (((((old.exception_id)::text IS DISTINCT FROM (new.exception_id)::text) OR (old.amount IS DISTINCT FROM new.amount)) OR ((old.account)::text IS DISTINCT FROM (new.account)::text)) OR (old.proposed_by_id IS DISTINCT FROM new.proposed_by_id)))) EXECUTE FUNCTION public.pgtrigger_proposal_is_final_ef7ae();
COMMENT ON TRIGGER pgtrigger_proposal_is_final_ef7ae ON public.settlement_writeoff IS '4dc582766126bf6e1569eb8fbf358d5502d9377b';
CREATE TRIGGER pgtrigger_queued_for_funding_a6d78 AFTER INSERT ON public.ledger_journal FOR EACH ROW WHEN (new.counts_in_deposit) EXECUTE FUNCTION public.pgtrigger_queued_for_funding_a6d78();
COMMENT ON TRIGGER pgtrigger_queued_for_funding_a6d78 ON public.ledger_journal IS 'f10addadd0f8c7d3a5346987394b4f1a277ef6b7';
CREATE TRIGGER pgtrigger_rebuilt_once_6ac44 AFTER UPDATE OF outcome, payment_id, attempt_id ON public.payments_acquirerrecord FOR EACH ROW WHEN ((((old.outcome)::text = 'rebuilt'::text) AND ((((old.outcome)::text IS DISTINCT FROM (new.outcome)::text) OR ((old.payment_id)::text IS DISTINCT FROM (new.payment_id)::text)) OR ((old.attempt_id)::text IS DISTINCT FROM (new.attempt_id)::text)))) EXECUTE FUNCTION public.pgtrigger_rebuilt_once_6ac44();
COMMENT ON TRIGGER pgtrigger_rebuilt_once_6ac44 ON public.payments_acquirerrecord IS 'ce0f8d2fdfd3cee99c9c01a8381d0b81b1f96325';
CREATE TRIGGER pgtrigger_received_once_8c6bd AFTER UPDATE OF amount_received ON public.funding_deposit FOR EACH ROW WHEN ((((old.state)::text = 'paid'::text) AND ((new.state)::text = 'paid'::text) AND (old.amount_received IS DISTINCT FROM new.amount_received))) EXECUTE FUNCTION public.pgtrigger_received_once_8c6bd();
COMMENT ON TRIGGER pgtrigger_received_once_8c6bd ON public.funding_deposit IS '5b131483383a7628180525c01458dd0b33704907';
CREATE TRIGGER pgtrigger_release_is_final_896eb AFTER UPDATE OF release_began_at ON public.payments_payment FOR EACH ROW WHEN (((old.release_began_at IS NOT NULL) AND (new.captured_at IS NULL) AND (old.release_began_at IS DISTINCT FROM new.release_began_at))) EXECUTE FUNCTION public.pgtrigger_release_is_final_896eb();
COMMENT ON TRIGGER pgtrigger_release_is_final_896eb ON public.payments_payment IS '5efd8721861166f94ee13d7e2684ac1311d19306';
CREATE TRIGGER pgtrigger_resolved_once_16ebe AFTER UPDATE OF resolved_at, resolved_by, resolution, is_resolved_by_till ON public.worklist_workexception FOR EACH ROW WHEN (((old.resolved_at IS NOT NULL) AND ((((old.resolved_at IS DISTINCT FROM new.resolved_at) OR ((old.resolved_by)::text IS DISTINCT FROM (new.resolved_by)::text)) OR (old.resolution IS DISTINCT FROM new.resolution)) OR (old.is_resolved_by_till IS DISTINCT FROM new.is_resolved_by_till)))) EXECUTE FUNCTION public.pgtrigger_resolved_once_16ebe();
COMMENT ON TRIGGER pgtrigger_resolved_once_16ebe ON public.worklist_workexception IS '74f6f340782fd459c7eb0ba3dc4c4c3ad789ecf3';
CREATE TRIGGER pgtrigger_revived_within_capture_561a5 AFTER UPDATE OF state ON public.payments_refund FOR EACH ROW WHEN ((((old.state)::text = 'failed'::text) AND ((new.state)::text <> 'failed'::text))) EXECUTE FUNCTION public.pgtrigger_revived_within_capture_561a5();
COMMENT ON TRIGGER pgtrigger_revived_within_capture_561a5 ON public.payments_refund IS '1b8660909e72fab3675c56444fb388f5b7c5119a';
CREATE TRIGGER pgtrigger_row_is_final_a35a7 AFTER UPDATE OF result_id, kind, reference, currency, amount, fee ON public.settlement_adjustment FOR EACH ROW WHEN ((true AND (((((((old.result_id)::text IS DISTINCT FROM (new.result_id)::text) OR ((old.kind)::text IS DISTINCT FROM (new.kind)::text)) OR ((old.reference)::text IS DISTINCT FROM (new.reference)::text)) OR ((old.currency)::text IS DISTINCT FROM (new.currency)::text)) OR (old.amount IS DISTINCT FROM new.amount)) OR (old.fee IS DISTINCT FROM new.fee)))) EXECUTE FUNCTION public.pgtrigger_row_is_final_a35a7();
COMMENT ON TRIGGER pgtrigger_row_is_final_a35a7 ON public.settlement_adjustment IS '6ed5139f8168fbc2c63c93cca8db6f65602ef6b5';
CREATE TRIGGER pgtrigger_settled_once_d9c8d AFTER UPDATE OF amount_posted, fee_posted, difference_to, journal_id ON public.settlement_line FOR EACH ROW WHEN (((old.journal_id IS NOT NULL) AND ((((old.amount_posted IS DISTINCT FROM new.amount_posted) OR (old.fee_posted IS DISTINCT FROM new.fee_posted)) OR ((old.difference_to)::text IS DISTINCT FROM (new.difference_to)::text)) OR ((old.journal_id)::text IS DISTINCT FROM (new.journal_id)::text)))) EXECUTE FUNCTION public.pgtrigger_settled_once_d9c8d();
COMMENT ON TRIGGER pgtrigger_settled_once_d9c8d ON public.settlement_line IS 'b16945ef9c7b672e62681cd68a9cf703ce1c1c5b';
CREATE TRIGGER pgtrigger_snapshot_is_final_1779e AFTER UPDATE OF type, sequence, body ON public.webhooks_event FOR EACH ROW WHEN ((true AND ((((old.type)::text IS DISTINCT FROM (new.type)::text) OR (old.sequence IS DISTINCT FROM new.sequence)) OR (old.body IS DISTINCT FROM new.body)))) EXECUTE FUNCTION public.pgtrigger_snapshot_is_final_1779e();
COMMENT ON TRIGGER pgtrigger_snapshot_is_final_1779e ON public.webhooks_event IS 'f962de2af184a456bd738129c19889b5f3004822';
CREATE TRIGGER pgtrigger_starts_at_default_2e578 BEFORE INSERT ON public.settlement_manifest FOR EACH ROW WHEN (((new.state)::text <> 'writing'::text)) EXECUTE FUNCTION public.pgtrigger_starts_at_default_2e578();
COMMENT ON TRIGGER pgtrigger_starts_at_default_2e578 ON public.settlement_manifest IS '7d3721e526d7f0d31d39232f1bdbe907d91af9a2';
CREATE TRIGGER pgtrigger_starts_at_default_8c78c BEFORE INSERT ON public.funding_deposit FOR EACH ROW WHEN (((new.state)::text <> 'due'::text)) EXECUTE FUNCTION public.pgtrigger_starts_at_default_8c78c();
COMMENT ON TRIGGER pgtrigger_starts_at_default_8c78c ON public.funding_deposit IS 'cdacbea24a9d4c6315239c76f2aa0fecdf68b369';
CREATE TRIGGER pgtrigger_starts_at_default_9a429 BEFORE INSERT ON public.settlement_part FOR EACH ROW WHEN (((new.state)::text <> 'writing'::text)) EXECUTE FUNCTION public.pgtrigger_starts_at_default_9a429();
COMMENT ON TRIGGER pgtrigger_starts_at_default_9a429 ON public.settlement_part IS '3eb7be2783daf7acc49b9e3baffad5c3c5adeb75';
CREATE TRIGGER pgtrigger_starts_at_default_a6fa0 BEFORE INSERT ON public.payments_refund FOR EACH ROW WHEN (((new.state)::text <> 'pending'::text)) EXECUTE FUNCTION public.pgtrigger_starts_at_default_a6fa0();
COMMENT ON TRIGGER pgtrigger_starts_at_default_a6fa0 ON public.payments_refund IS 'a0a646e4bfff9c8a0f4af168bcb4fdd248cc1160';
CREATE TRIGGER pgtrigger_starts_at_default_ab17c BEFORE INSERT ON public.funding_payoutfile FOR EACH ROW WHEN (((new.state)::text <> 'writing'::text)) EXECUTE FUNCTION public.pgtrigger_starts_at_default_ab17c();
COMMENT ON TRIGGER pgtrigger_starts_at_default_ab17c ON public.funding_payoutfile IS '64d998b422d67ff3610008d8ca0155bfe3bc4f1c';
CREATE TRIGGER pgtrigger_starts_at_default_e10f0 BEFORE INSERT ON public.corrections_correction FOR EACH ROW WHEN (((new.state)::text <> 'proposed'::text)) EXECUTE FUNCTION public.pgtrigger_starts_at_default_e10f0();
COMMENT ON TRIGGER pgtrigger_starts_at_default_e10f0 ON public.corrections_correction IS '261610adb3fe663c4f678a5b2c0dbc67fa6b4806';
CREATE TRIGGER pgtrigger_starts_at_default_e3efe BEFORE INSERT ON public.payments_payment FOR EACH ROW WHEN (((new.state)::text <> 'created'::text)) EXECUTE FUNCTION public.pgtrigger_starts_at_default_e3efe();
COMMENT ON TRIGGER pgtrigger_starts_at_default_e3efe ON public.payments_payment IS 'e73429609c1dbb4ab13616bedb0b776e6ce6ea29';
CREATE TRIGGER pgtrigger_stays_settled_a565e AFTER UPDATE OF status ON public.settlement_line FOR EACH ROW WHEN (((old.journal_id IS NOT NULL) AND (((old.status)::text <> 'settled'::text) OR ((new.status)::text <> 'returned'::text)) AND ((old.status)::text IS DISTINCT FROM (new.status)::text))) EXECUTE FUNCTION public.pgtrigger_stays_settled_a565e();
COMMENT ON TRIGGER pgtrigger_stays_settled_a565e ON public.settlement_line IS '4c03788469c8a5801be4ef48bd89a23f6b1fc7f8';
CREATE TRIGGER pgtrigger_stays_with_its_acquirer_cd9d3 AFTER UPDATE OF acquirer_id ON public.payments_payment FOR EACH ROW WHEN ((((old.state)::text <> 'created'::text) AND ((old.acquirer_id)::text IS DISTINCT FROM (new.acquirer_id)::text))) EXECUTE FUNCTION public.pgtrigger_stays_with_its_acquirer_cd9d3();
COMMENT ON TRIGGER pgtrigger_stays_with_its_acquirer_cd9d3 ON public.payments_payment IS 'ec79de88aff04ad7faee9e4a2ba5a1a2d2c2c960';
CREATE TRIGGER pgtrigger_stray_is_final_eda76 AFTER UPDATE OF result_id, kind, their_id, amount_posted, fee_posted, amount_rejected ON public.settlement_strayline FOR EACH ROW WHEN ((true AND (((((((old.result_id)::text IS DISTINCT FROM (new.result_id)::text) OR ((old.kind)::text IS DISTINCT FROM (new.kind)::text)) OR ((old.their_id)::text IS DISTINCT FROM (new.their_id)::text)) OR (old.amount_posted IS DISTINCT FROM new.amount_posted)) OR (old.fee_posted IS DISTINCT FROM new.fee_posted)) OR (old.amount_rejected IS DISTINCT FROM new.amount_rejected)))) EXECUTE FUNCTION public.pgtrigger_stray_is_final_eda76();
COMMENT ON TRIGGER pgtrigger_stray_is_final_eda76 ON public.settlement_strayline IS '4ccfb412c9b4a49f4c1455f99f6f4c0cc84bbb73';
CREATE TRIGGER pgtrigger_sums_are_final_3a68a AFTER UPDATE OF merchant_id, acquirer_id, funding_date, number, sales, refunds, fees, tax, chargebacks, adjustments, reserve_held, reserve_released, brought_forward ON public.funding_deposit FOR EACH ROW WHEN ((true AND ((((((((((((((old.merchant_id)::text IS DISTINCT FROM (new.merchant_id)::text) OR ((old.acquirer_id)::text IS DISTINCT FROM (new.acquirer_id)::text)) OR (old.funding_date IS DISTINCT FROM new.funding_date)) OR (old.number IS DISTINCT FROM new.number)) OR (old.sales IS DISTINCT FROM new.sales)) OR (old.refunds IS DISTINCT FROM new.refunds)) OR (old.fees IS DISTINCT FROM new.fees)) OR (old.tax IS DISTINCT FROM new.tax)) OR (old.chargebacks IS DISTINCT FROM new.chargebacks)) OR (old.adjustments IS DISTINCT FROM new.adjustments)) OR (old.reserve_held IS DISTINCT FROM new.reserve_held)) OR (old.reserve_released IS DISTINCT FROM new.reserve_released)) OR (old.brought_forward IS DISTINCT FROM new.brought_forward)))) EXECUTE FUNCTION public.pgtrigger_sums_are_final_3a68a();
COMMENT ON TRIGGER pgtrigger_sums_are_final_3a68a ON public.funding_deposit IS '91797e178c8142178ab659e6cc052664fcc189e6';
CREATE TRIGGER pgtrigger_sums_are_final_78c19 AFTER UPDATE OF merchant_id, source_id, due_date, sales, refunds, fees, tax, chargebacks, adjustments, reserve_held, reserve_released, brought_forward ON public.funding_deposititem FOR EACH ROW WHEN ((true AND (((((((((((((old.merchant_id)::text IS DISTINCT FROM (new.merchant_id)::text) OR ((old.source_id)::text IS DISTINCT FROM (new.source_id)::text)) OR (old.due_date IS DISTINCT FROM new.due_date)) OR (old.sales IS DISTINCT FROM new.sales)) OR (old.refunds IS DISTINCT FROM new.refunds)) OR (old.fees IS DISTINCT FROM new.fees)) OR (old.tax IS DISTINCT FROM new.tax)) OR (old.chargebacks IS DISTINCT FROM new.chargebacks)) OR (old.adjustments IS DISTINCT FROM new.adjustments)) OR (old.reserve_held IS DISTINCT FROM new.reserve_held)) OR (old.reserve_released IS DISTINCT FROM new.reserve_released)) OR (old.brought_forward IS DISTINCT FROM new.brought_forward)))) EXECUTE FUNCTION public.pgtrigger_sums_are_final_78c19();
COMMENT ON TRIGGER pgtrigger_sums_are_final_78c19 ON public.funding_deposititem IS '10446ea011530d42f1dc10ba0027ac22a8f4e956';
CREATE TRIGGER pgtrigger_whole_and_balanced_9ee45 AFTER INSERT ON public.ledger_entry REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION public.pgtrigger_whole_and_balanced_9ee45();
COMMENT ON TRIGGER pgtrigger_whole_and_balanced_9ee45 ON public.ledger_entry IS 'db15c362be6cae2fccf6fe368a734209550815e3';
CREATE TRIGGER pgtrigger_within_capture_8fabd AFTER INSERT ON public.payments_refund FOR EACH ROW EXECUTE FUNCTION public.pgtrigger_within_capture_8fabd();
COMMENT ON TRIGGER pgtrigger_within_capture_8fabd ON public.payments_refund IS '26f204eb438effecc159c04ba17d56754d779bef';
ALTER TABLE ONLY public.acquirers_reader
    ADD CONSTRAINT acquirers_reader_acquirer_id_99b29e90_fk_acquirers_acquirer_id FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.acquirers_reader
    ADD CONSTRAINT acquirers_reader_merchant_id_0cda7d39_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.acquirers_reader
    ADD CONSTRAINT acquirers_reader_terminal_id_0314a66a_fk_merchants_terminal_id FOREIGN KEY (terminal_id) REFERENCES public.merchants_terminal(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.acquirers_route
    ADD CONSTRAINT acquirers_route_backup_id_35016b1e_fk_acquirers_acquirer_id FOREIGN KEY (backup_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.acquirers_route
    ADD CONSTRAINT acquirers_route_merchant_id_82110df4_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.acquirers_route
    ADD CONSTRAINT acquirers_route_primary_id_48b09294_fk_acquirers_acquirer_id FOREIGN KEY (primary_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.acquirers_tally
    ADD CONSTRAINT acquirers_tally_acquirer_id_98a8c2cf_fk_acquirers_acquirer_id FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.auth_group_permissions
    ADD CONSTRAINT auth_group_permissio_permission_id_84c5c92e_fk_auth_perm FOREIGN KEY (permission_id) REFERENCES public.auth_permission(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.auth_group_permissions
    ADD CONSTRAINT auth_group_permissions_group_id_b120cbf9_fk_auth_group_id FOREIGN KEY (group_id) REFERENCES public.auth_group(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.auth_permission
    ADD CONSTRAINT auth_permission_content_type_id_2f476e4b_fk_django_co FOREIGN KEY (content_type_id) REFERENCES public.django_content_type(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.axes_accessattemptexpiration
    ADD CONSTRAINT axes_accessattemptex_access_attempt_id_6b73a47a_fk_axes_acce FOREIGN KEY (access_attempt_id) REFERENCES public.axes_accessattempt(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.corrections_correction
    ADD CONSTRAINT corrections_correcti_acquirer_id_de61bae9_fk_acquirers FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.corrections_correction
    ADD CONSTRAINT corrections_correcti_bank_entry_id_8e9437fe_fk_funding_b FOREIGN KEY (bank_entry_id) REFERENCES public.funding_bankentry(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.corrections_correction
    ADD CONSTRAINT corrections_correcti_decided_by_id_70024c09_fk_merchants FOREIGN KEY (decided_by_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.corrections_correction
    ADD CONSTRAINT corrections_correcti_deposit_id_dc3b7b0d_fk_funding_d FOREIGN KEY (deposit_id) REFERENCES public.funding_deposit(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.corrections_correction
    ADD CONSTRAINT corrections_correcti_exception_id_f50b4114_fk_worklist_ FOREIGN KEY (exception_id) REFERENCES public.worklist_workexception(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.corrections_correction
    ADD CONSTRAINT corrections_correcti_manual_journal_id_9f265968_fk_correctio FOREIGN KEY (manual_journal_id) REFERENCES public.corrections_correction(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.corrections_correction
    ADD CONSTRAINT corrections_correcti_merchant_id_04558e02_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.corrections_correction
    ADD CONSTRAINT corrections_correcti_payment_id_a3db2139_fk_payments_ FOREIGN KEY (payment_id) REFERENCES public.payments_payment(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.corrections_correction
    ADD CONSTRAINT corrections_correcti_proposed_by_id_06a0e8a7_fk_merchants FOREIGN KEY (proposed_by_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.disputes_attachment
    ADD CONSTRAINT disputes_attachment_dispute_id_adc792be_fk_disputes_dispute_id FOREIGN KEY (dispute_id) REFERENCES public.disputes_dispute(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.disputes_attachment
    ADD CONSTRAINT disputes_attachment_merchant_id_c06186bb_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.disputes_chargebackrate
    ADD CONSTRAINT disputes_chargebackr_merchant_id_464d2725_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.disputes_dispute
    ADD CONSTRAINT disputes_dispute_acquirer_id_7e4b31c4_fk_acquirers_acquirer_id FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.disputes_dispute
    ADD CONSTRAINT disputes_dispute_merchant_id_7ff7a367_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.disputes_dispute
    ADD CONSTRAINT disputes_dispute_payment_id_69886417_fk_payments_payment_id FOREIGN KEY (payment_id) REFERENCES public.payments_payment(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.disputes_moneychange
    ADD CONSTRAINT disputes_moneychange_dispute_id_558e7efb_fk_disputes_dispute_id FOREIGN KEY (dispute_id) REFERENCES public.disputes_dispute(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.disputes_moneychange
    ADD CONSTRAINT disputes_moneychange_merchant_id_23b58c0c_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.disputes_noticeboard
    ADD CONSTRAINT disputes_noticeboard_acquirer_id_56528023_fk_acquirers FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.django_admin_log
    ADD CONSTRAINT django_admin_log_content_type_id_c4bce8eb_fk_django_co FOREIGN KEY (content_type_id) REFERENCES public.django_content_type(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.django_admin_log
    ADD CONSTRAINT django_admin_log_user_id_c564eba6_fk_merchants_user_id FOREIGN KEY (user_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.django_celery_beat_periodictask
    ADD CONSTRAINT django_celery_beat_p_clocked_id_47a69f82_fk_django_ce FOREIGN KEY (clocked_id) REFERENCES public.django_celery_beat_clockedschedule(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.django_celery_beat_periodictask
    ADD CONSTRAINT django_celery_beat_p_crontab_id_d3cba168_fk_django_ce FOREIGN KEY (crontab_id) REFERENCES public.django_celery_beat_crontabschedule(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.django_celery_beat_periodictask
    ADD CONSTRAINT django_celery_beat_p_interval_id_a8ca27da_fk_django_ce FOREIGN KEY (interval_id) REFERENCES public.django_celery_beat_intervalschedule(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.django_celery_beat_periodictask
    ADD CONSTRAINT django_celery_beat_p_solar_id_a87ce72c_fk_django_ce FOREIGN KEY (solar_id) REFERENCES public.django_celery_beat_solarschedule(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_bankaccount
    ADD CONSTRAINT funding_bankaccount_approved_by_id_cef80790_fk_merchants FOREIGN KEY (approved_by_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_bankaccount
    ADD CONSTRAINT funding_bankaccount_merchant_id_82000ff0_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_bankaccount
    ADD CONSTRAINT funding_bankaccount_proposed_by_id_afe8e879_fk_merchants FOREIGN KEY (proposed_by_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_bankentry
    ADD CONSTRAINT funding_bankentry_account_id_5924a625_fk_funding_s FOREIGN KEY (account_id) REFERENCES public.funding_statementaccount(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_bankentry
    ADD CONSTRAINT funding_bankentry_file_id_12ab33d5_fk_funding_statementfile_id FOREIGN KEY (file_id) REFERENCES public.funding_statementfile(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_deposit
    ADD CONSTRAINT funding_deposit_acquirer_id_7b9afd31_fk_acquirers_acquirer_id FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_deposit
    ADD CONSTRAINT funding_deposit_merchant_id_731e442d_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_deposititem
    ADD CONSTRAINT funding_deposititem_acquirer_id_20979ba3_fk_acquirers FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_deposititem
    ADD CONSTRAINT funding_deposititem_deposit_id_3ae28805_fk_funding_deposit_id FOREIGN KEY (deposit_id) REFERENCES public.funding_deposit(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_deposititem
    ADD CONSTRAINT funding_deposititem_journal_id_2627252b_fk_ledger_journal_id FOREIGN KEY (journal_id) REFERENCES public.ledger_journal(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_deposititem
    ADD CONSTRAINT funding_deposititem_merchant_id_d0fd9cc2_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_deposititem
    ADD CONSTRAINT funding_deposititem_remittance_id_4fdae339_fk_funding_e FOREIGN KEY (remittance_id) REFERENCES public.funding_expectation(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_expectation
    ADD CONSTRAINT funding_expectation_acquirer_id_79a2faa9_fk_acquirers FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_expectation
    ADD CONSTRAINT funding_expectation_deposit_id_34510e08_fk_funding_deposit_id FOREIGN KEY (deposit_id) REFERENCES public.funding_deposit(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_expectation
    ADD CONSTRAINT funding_expectation_entry_id_b45f359a_fk_funding_bankentry_id FOREIGN KEY (entry_id) REFERENCES public.funding_bankentry(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_expectation
    ADD CONSTRAINT funding_expectation_report_id_3cfc30f0_fk_settlemen FOREIGN KEY (report_id) REFERENCES public.settlement_resultfile(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_expectation
    ADD CONSTRAINT funding_expectation_store_id_af229acf_fk_merchants_merchant_id FOREIGN KEY (store_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_payout
    ADD CONSTRAINT funding_payout_account_id_efecf50d_fk_funding_bankaccount_id FOREIGN KEY (account_id) REFERENCES public.funding_bankaccount(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_payout
    ADD CONSTRAINT funding_payout_deposit_id_0e736c84_fk_funding_deposit_id FOREIGN KEY (deposit_id) REFERENCES public.funding_deposit(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_payout
    ADD CONSTRAINT funding_payout_file_id_61cc2f60_fk_funding_payoutfile_id FOREIGN KEY (file_id) REFERENCES public.funding_payoutfile(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_payout
    ADD CONSTRAINT funding_payout_merchant_id_a03f383a_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_payoutbankchange
    ADD CONSTRAINT funding_payoutbankch_approved_by_id_b842818b_fk_merchants FOREIGN KEY (approved_by_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_payoutbankchange
    ADD CONSTRAINT funding_payoutbankch_declined_by_id_510bd94b_fk_merchants FOREIGN KEY (declined_by_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_payoutbankchange
    ADD CONSTRAINT funding_payoutbankch_proposed_by_id_e61a9160_fk_merchants FOREIGN KEY (proposed_by_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_payoutfile
    ADD CONSTRAINT funding_payoutfile_bank_id_fbc6c5ed_fk_funding_p FOREIGN KEY (bank_id) REFERENCES public.funding_payoutbank(currency) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_replacedday
    ADD CONSTRAINT funding_replacedday_file_id_40bc2264_fk_funding_s FOREIGN KEY (file_id) REFERENCES public.funding_statementfile(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_reserve
    ADD CONSTRAINT funding_reserve_deposit_id_ce91e796_fk_funding_deposit_id FOREIGN KEY (deposit_id) REFERENCES public.funding_deposit(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_reserve
    ADD CONSTRAINT funding_reserve_merchant_id_15ba3f50_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_statementaccount_stores
    ADD CONSTRAINT funding_statementacc_merchant_id_c3d87bd6_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_statementaccount_stores
    ADD CONSTRAINT funding_statementacc_statementaccount_id_02ff02d7_fk_funding_s FOREIGN KEY (statementaccount_id) REFERENCES public.funding_statementaccount(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_statementpage
    ADD CONSTRAINT funding_statementpag_account_id_92e6a05c_fk_funding_s FOREIGN KEY (account_id) REFERENCES public.funding_statementaccount(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_statementpage
    ADD CONSTRAINT funding_statementpag_file_id_cfef2fc2_fk_funding_s FOREIGN KEY (file_id) REFERENCES public.funding_statementfile(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.funding_terms
    ADD CONSTRAINT funding_terms_merchant_id_d3eaa500_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.inbox_inboundevent
    ADD CONSTRAINT inbox_inboundevent_acquirer_id_95dc6cb2_fk_acquirers FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.ledger_daytotal
    ADD CONSTRAINT ledger_daytotal_merchant_id_84bbf177_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.ledger_journal
    ADD CONSTRAINT ledger_journal_merchant_id_37f1edbc_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.ledger_reversal
    ADD CONSTRAINT ledger_reversal_journal_id_b9cb3b05_fk_ledger_journal_id FOREIGN KEY (journal_id) REFERENCES public.ledger_journal(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.ledger_reversal
    ADD CONSTRAINT ledger_reversal_merchant_id_ae1dacd0_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.ledger_reversal
    ADD CONSTRAINT ledger_reversal_original_id_be485812_fk_ledger_journal_id FOREIGN KEY (original_id) REFERENCES public.ledger_journal(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.ledger_unfundedjournal
    ADD CONSTRAINT ledger_unfundedjournal_journal_id_36f32bd1_fk_ledger_journal_id FOREIGN KEY (journal_id) REFERENCES public.ledger_journal(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_apikey
    ADD CONSTRAINT merchants_apikey_merchant_id_6da38186_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_apikey
    ADD CONSTRAINT merchants_apikey_terminal_id_f131e2c6_fk_merchants_terminal_id FOREIGN KEY (terminal_id) REFERENCES public.merchants_terminal(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_feeplan
    ADD CONSTRAINT merchants_feeplan_merchant_id_c3f8f3b9_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_membership
    ADD CONSTRAINT merchants_membership_organisation_id_ea58fce3_fk_merchants FOREIGN KEY (organisation_id) REFERENCES public.merchants_organisation(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_membership
    ADD CONSTRAINT merchants_membership_store_id_c057095d_fk_merchants_merchant_id FOREIGN KEY (store_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_membership
    ADD CONSTRAINT merchants_membership_user_id_572edf71_fk_merchants_user_id FOREIGN KEY (user_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_merchant
    ADD CONSTRAINT merchants_merchant_organisation_id_88205607_fk_merchants FOREIGN KEY (organisation_id) REFERENCES public.merchants_organisation(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_secondfactor
    ADD CONSTRAINT merchants_secondfactor_user_id_f867e6c6_fk_merchants_user_id FOREIGN KEY (user_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_terminal
    ADD CONSTRAINT merchants_terminal_merchant_id_a18cca54_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_user_groups
    ADD CONSTRAINT merchants_user_groups_group_id_f8dd9b30_fk_auth_group_id FOREIGN KEY (group_id) REFERENCES public.auth_group(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_user_groups
    ADD CONSTRAINT merchants_user_groups_user_id_ba76e708_fk_merchants_user_id FOREIGN KEY (user_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_user_user_permissions
    ADD CONSTRAINT merchants_user_user__permission_id_de79a93d_fk_auth_perm FOREIGN KEY (permission_id) REFERENCES public.auth_permission(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.merchants_user_user_permissions
    ADD CONSTRAINT merchants_user_user__user_id_a464c325_fk_merchants FOREIGN KEY (user_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.operations_gapreport
    ADD CONSTRAINT operations_gapreport_acquirer_id_e4a8eb66_fk_acquirers FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.operations_gapreport
    ADD CONSTRAINT operations_gapreport_gap_id_dfe196ae_fk_operations_gap_id FOREIGN KEY (gap_id) REFERENCES public.operations_gap(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_acquirerrecord
    ADD CONSTRAINT payments_acquirerrec_acquirer_id_aa5b29b5_fk_acquirers FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_acquirerrecord
    ADD CONSTRAINT payments_acquirerrec_attempt_id_00bda34a_fk_payments_ FOREIGN KEY (attempt_id) REFERENCES public.payments_attempt(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_acquirerrecord
    ADD CONSTRAINT payments_acquirerrec_merchant_id_0c52341d_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_acquirerrecord
    ADD CONSTRAINT payments_acquirerrec_payment_id_813fa6f4_fk_payments_ FOREIGN KEY (payment_id) REFERENCES public.payments_payment(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_attempt
    ADD CONSTRAINT payments_attempt_acquirer_id_d5b36068_fk_acquirers_acquirer_id FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_attempt
    ADD CONSTRAINT payments_attempt_merchant_id_c0180cce_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_attempt
    ADD CONSTRAINT payments_attempt_payment_id_a18ea4ce_fk_payments_payment_id FOREIGN KEY (payment_id) REFERENCES public.payments_payment(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_attempt
    ADD CONSTRAINT payments_attempt_refund_id_095fa19c_fk_payments_refund_id FOREIGN KEY (refund_id) REFERENCES public.payments_refund(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_attempt
    ADD CONSTRAINT payments_attempt_undoes_id_51a85282_fk_payments_attempt_id FOREIGN KEY (undoes_id) REFERENCES public.payments_attempt(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_blockedtoken
    ADD CONSTRAINT payments_blockedtoke_merchant_id_47df7329_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_keyedrequest
    ADD CONSTRAINT payments_keyedreques_merchant_id_0c4b14a9_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_keyedrequest
    ADD CONSTRAINT payments_keyedreques_payment_id_024e0193_fk_payments_ FOREIGN KEY (payment_id) REFERENCES public.payments_payment(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_move
    ADD CONSTRAINT payments_move_merchant_id_b40ede14_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_move
    ADD CONSTRAINT payments_move_payment_id_df7c0e9e_fk_payments_payment_id FOREIGN KEY (payment_id) REFERENCES public.payments_payment(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_payment
    ADD CONSTRAINT payments_payment_acquirer_id_80f3d7c8_fk_acquirers_acquirer_id FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_payment
    ADD CONSTRAINT payments_payment_merchant_id_2ca42133_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_payment
    ADD CONSTRAINT payments_payment_terminal_id_293bdf95_fk_merchants_terminal_id FOREIGN KEY (terminal_id) REFERENCES public.merchants_terminal(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_prunedkey
    ADD CONSTRAINT payments_prunedkey_merchant_id_9ceebb8d_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_prunedkey
    ADD CONSTRAINT payments_prunedkey_payment_id_4afdd76e_fk_payments_payment_id FOREIGN KEY (payment_id) REFERENCES public.payments_payment(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_refund
    ADD CONSTRAINT payments_refund_merchant_id_b2d4a1c8_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_refund
    ADD CONSTRAINT payments_refund_payment_id_a70693f7_fk_payments_payment_id FOREIGN KEY (payment_id) REFERENCES public.payments_payment(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_refund
    ADD CONSTRAINT payments_refund_terminal_id_3b21f8b9_fk_merchants_terminal_id FOREIGN KEY (terminal_id) REFERENCES public.merchants_terminal(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_riskdecision
    ADD CONSTRAINT payments_riskdecisio_merchant_id_060bb4b5_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.payments_riskdecision
    ADD CONSTRAINT payments_riskdecisio_payment_id_eb070371_fk_payments_ FOREIGN KEY (payment_id) REFERENCES public.payments_payment(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_adjustment
    ADD CONSTRAINT settlement_adjustmen_booked_to_id_6f0b763a_fk_merchants FOREIGN KEY (booked_to_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_adjustment
    ADD CONSTRAINT settlement_adjustmen_earlier_journal_id_f0cad56f_fk_ledger_jo FOREIGN KEY (earlier_journal_id) REFERENCES public.ledger_journal(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_adjustment
    ADD CONSTRAINT settlement_adjustmen_original_id_353d6a82_fk_settlemen FOREIGN KEY (original_id) REFERENCES public.settlement_adjustment(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_adjustment
    ADD CONSTRAINT settlement_adjustmen_payment_id_fd5226d7_fk_payments_ FOREIGN KEY (payment_id) REFERENCES public.payments_payment(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_adjustment
    ADD CONSTRAINT settlement_adjustmen_result_id_d55ecaca_fk_settlemen FOREIGN KEY (result_id) REFERENCES public.settlement_resultfile(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_adjustment
    ADD CONSTRAINT settlement_adjustment_refund_id_8c94cec1_fk_payments_refund_id FOREIGN KEY (refund_id) REFERENCES public.payments_refund(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_batch
    ADD CONSTRAINT settlement_batch_acquirer_id_94f45170_fk_acquirers_acquirer_id FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_channel
    ADD CONSTRAINT settlement_channel_acquirer_id_8e066771_fk_acquirers FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_filing
    ADD CONSTRAINT settlement_filing_batch_id_de647a75_fk_settlement_batch_id FOREIGN KEY (batch_id) REFERENCES public.settlement_batch(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_inbox
    ADD CONSTRAINT settlement_inbox_acquirer_id_cdf2c35c_fk_acquirers_acquirer_id FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_manifest
    ADD CONSTRAINT settlement_manifest_batch_id_5dbc0e96_fk_settlement_batch_id FOREIGN KEY (batch_id) REFERENCES public.settlement_batch(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_part
    ADD CONSTRAINT settlement_part_batch_id_eb51e882_fk_settlement_batch_id FOREIGN KEY (batch_id) REFERENCES public.settlement_batch(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_realignment
    ADD CONSTRAINT settlement_realignme_exception_id_9cc80861_fk_worklist_ FOREIGN KEY (exception_id) REFERENCES public.worklist_workexception(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_realignment
    ADD CONSTRAINT settlement_realignment_call_id_1df9bc16_fk_payments_attempt_id FOREIGN KEY (call_id) REFERENCES public.payments_attempt(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_reopening
    ADD CONSTRAINT settlement_reopening_line_id_74573258_fk_settlement_line_id FOREIGN KEY (line_id) REFERENCES public.settlement_line(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_reopening
    ADD CONSTRAINT settlement_reopening_merchant_id_a5d3507c_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_resultfile
    ADD CONSTRAINT settlement_resultfil_acquirer_id_a096e24b_fk_acquirers FOREIGN KEY (acquirer_id) REFERENCES public.acquirers_acquirer(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_resultfile
    ADD CONSTRAINT settlement_resultfil_paid_store_id_e827b587_fk_merchants FOREIGN KEY (paid_store_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_resultfile
    ADD CONSTRAINT settlement_resultfile_part_id_f774bfff_fk_settlement_part_id FOREIGN KEY (part_id) REFERENCES public.settlement_part(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_strayline
    ADD CONSTRAINT settlement_strayline_matched_line_id_37661d8b_fk_settlemen FOREIGN KEY (matched_line_id) REFERENCES public.settlement_line(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_strayline
    ADD CONSTRAINT settlement_strayline_result_id_13f9f634_fk_settlemen FOREIGN KEY (result_id) REFERENCES public.settlement_resultfile(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_waiver
    ADD CONSTRAINT settlement_waiver_exception_id_a10825d1_fk_worklist_ FOREIGN KEY (exception_id) REFERENCES public.worklist_workexception(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_writeoff
    ADD CONSTRAINT settlement_writeoff_approved_by_id_71438698_fk_merchants FOREIGN KEY (approved_by_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_writeoff
    ADD CONSTRAINT settlement_writeoff_exception_id_23a7e9db_fk_worklist_ FOREIGN KEY (exception_id) REFERENCES public.worklist_workexception(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.settlement_writeoff
    ADD CONSTRAINT settlement_writeoff_proposed_by_id_5293c644_fk_merchants FOREIGN KEY (proposed_by_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.webhooks_delivery
    ADD CONSTRAINT webhooks_delivery_endpoint_id_6cbee67d_fk_webhooks_endpoint_id FOREIGN KEY (endpoint_id) REFERENCES public.webhooks_endpoint(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.webhooks_delivery
    ADD CONSTRAINT webhooks_delivery_event_id_b6f5af91_fk_webhooks_event_id FOREIGN KEY (event_id) REFERENCES public.webhooks_event(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.webhooks_delivery
    ADD CONSTRAINT webhooks_delivery_merchant_id_c10b0779_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.webhooks_deliveryattempt
    ADD CONSTRAINT webhooks_deliveryatt_delivery_id_a3a82286_fk_webhooks_ FOREIGN KEY (delivery_id) REFERENCES public.webhooks_delivery(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.webhooks_deliveryattempt
    ADD CONSTRAINT webhooks_deliveryatt_merchant_id_248984a2_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.webhooks_endpoint
    ADD CONSTRAINT webhooks_endpoint_merchant_id_cd019b43_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.webhooks_event
    ADD CONSTRAINT webhooks_event_merchant_id_29c51e5b_fk_merchants_merchant_id FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.worklist_note
    ADD CONSTRAINT worklist_note_exception_id_a5598da0_fk_worklist_ FOREIGN KEY (exception_id) REFERENCES public.worklist_workexception(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.worklist_workexception
    ADD CONSTRAINT worklist_workexcepti_merchant_id_632970f5_fk_merchants FOREIGN KEY (merchant_id) REFERENCES public.merchants_merchant(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.worklist_workexception
    ADD CONSTRAINT worklist_workexception_owner_id_9d391e68_fk_merchants_user_id FOREIGN KEY (owner_id) REFERENCES public.merchants_user(id) DEFERRABLE INITIALLY DEFERRED;
CREATE POLICY acquirer_tenant ON public.acquirers_acquirer TO till_tenant USING (true);
ALTER TABLE public.acquirers_acquirer ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.acquirers_reader ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.acquirers_route ENABLE ROW LEVEL SECURITY;
CREATE POLICY all_stores ON public.acquirers_acquirer TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.acquirers_reader TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.acquirers_route TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.core_lineage TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.corrections_correction TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.disputes_attachment TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.disputes_chargebackrate TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.disputes_dispute TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.disputes_moneychange TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.funding_bankaccount TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.funding_deposit TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.funding_deposititem TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.funding_payout TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.funding_reserve TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.funding_statementaccount_stores TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.funding_terms TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.ledger_daytotal TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.ledger_entry TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.ledger_journal TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.ledger_reversal TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.ledger_totalsmark TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.merchants_apikey TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.merchants_feeplan TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.merchants_merchant TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.merchants_terminal TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.payments_acquirerrecord TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.payments_attempt TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.payments_bankreference TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.payments_blockedtoken TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.payments_keyedrequest TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.payments_move TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.payments_payment TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.payments_prunedkey TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.payments_refund TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.payments_riskdecision TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.settlement_line TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.settlement_reopening TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.webhooks_delivery TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.webhooks_deliveryattempt TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.webhooks_endpoint TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.webhooks_event TO till_staff, till_night USING (true);
CREATE POLICY all_stores ON public.worklist_workexception TO till_staff, till_night USING (true);
CREATE POLICY attachment_tenant ON public.disputes_attachment TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY attempt_tenant ON public.payments_attempt TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY bank_reference_tenant ON public.payments_bankreference TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY blocked_token_tenant ON public.payments_blockedtoken TO till_tenant USING ((((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])) OR (merchant_id IS NULL)));
ALTER TABLE public.core_lineage ENABLE ROW LEVEL SECURITY;
CREATE POLICY correction_tenant ON public.corrections_correction TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
ALTER TABLE public.corrections_correction ENABLE ROW LEVEL SECURITY;
CREATE POLICY day_total_tenant ON public.ledger_daytotal TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY delivery_attempt_tenant ON public.webhooks_deliveryattempt TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY delivery_tenant ON public.webhooks_delivery TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY deposit_item_tenant ON public.funding_deposititem TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY deposit_tenant ON public.funding_deposit TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY dispute_tenant ON public.disputes_dispute TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
ALTER TABLE public.disputes_attachment ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.disputes_chargebackrate ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.disputes_dispute ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.disputes_moneychange ENABLE ROW LEVEL SECURITY;
CREATE POLICY endpoint_tenant ON public.webhooks_endpoint TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY entry_tenant ON public.ledger_entry TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY event_tenant ON public.webhooks_event TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY exception_tenant ON public.worklist_workexception TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY fee_plan_tenant ON public.merchants_feeplan TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
ALTER TABLE public.funding_bankaccount ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.funding_deposit ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.funding_deposititem ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.funding_payout ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.funding_reserve ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.funding_statementaccount_stores ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.funding_terms ENABLE ROW LEVEL SECURITY;
CREATE POLICY journal_tenant ON public.ledger_journal TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
ALTER TABLE public.ledger_daytotal ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.ledger_entry ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.ledger_journal ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.ledger_reversal ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.ledger_totalsmark ENABLE ROW LEVEL SECURITY;
CREATE POLICY line_tenant ON public.settlement_line TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY lineage_tenant ON public.core_lineage TO till_tenant USING (true);
CREATE POLICY merchant_tenant ON public.merchants_merchant TO till_tenant USING (((id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
ALTER TABLE public.merchants_apikey ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.merchants_feeplan ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.merchants_merchant ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.merchants_terminal ENABLE ROW LEVEL SECURITY;
CREATE POLICY money_change_tenant ON public.disputes_moneychange TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY move_tenant ON public.payments_move TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY payment_tenant ON public.payments_payment TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
ALTER TABLE public.payments_acquirerrecord ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.payments_attempt ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.payments_bankreference ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.payments_blockedtoken ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.payments_keyedrequest ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.payments_move ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.payments_payment ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.payments_prunedkey ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.payments_refund ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.payments_riskdecision ENABLE ROW LEVEL SECURITY;
CREATE POLICY pruned_key_tenant ON public.payments_prunedkey TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY rate_tenant ON public.disputes_chargebackrate TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY reader_tenant ON public.acquirers_reader TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY record_tenant ON public.payments_acquirerrecord TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY refund_tenant ON public.payments_refund TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY reopening_tenant ON public.settlement_reopening TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY request_tenant ON public.payments_keyedrequest TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY reserve_tenant ON public.funding_reserve TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY reversal_tenant ON public.ledger_reversal TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY risk_decision_tenant ON public.payments_riskdecision TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY route_tenant ON public.acquirers_route TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
ALTER TABLE public.settlement_line ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.settlement_reopening ENABLE ROW LEVEL SECURITY;
CREATE POLICY terminal_tenant ON public.merchants_terminal TO till_tenant USING (((merchant_id)::text = ANY (( SELECT string_to_array(current_setting('till.merchant_ids'::text, true), ','::text) AS string_to_array)::text[])));
CREATE POLICY totals_mark_tenant ON public.ledger_totalsmark TO till_tenant USING (true);
ALTER TABLE public.webhooks_delivery ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.webhooks_deliveryattempt ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.webhooks_endpoint ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.webhooks_event ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.worklist_workexception ENABLE ROW LEVEL SECURITY;
REVOKE ALL ON FUNCTION public.is_key_revoked(key_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION public.is_key_revoked(key_id text) TO till_tenant;
GRANT ALL ON FUNCTION public.is_key_revoked(key_id text) TO till_staff;
REVOKE ALL ON FUNCTION public.pause_ledger_writers() FROM PUBLIC;
GRANT ALL ON FUNCTION public.pause_ledger_writers() TO till_staff;
GRANT ALL ON FUNCTION public.pause_ledger_writers() TO till_night;
GRANT SELECT ON TABLE public.acquirers_acquirer TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.acquirers_acquirer TO till_staff;
GRANT SELECT ON TABLE public.acquirers_acquirer TO till_night;
GRANT SELECT ON TABLE public.acquirers_reader TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.acquirers_reader TO till_staff;
GRANT SELECT ON TABLE public.acquirers_reader TO till_night;
GRANT SELECT ON TABLE public.acquirers_route TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.acquirers_route TO till_staff;
GRANT SELECT ON TABLE public.acquirers_route TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.acquirers_tally TO till_staff;
GRANT SELECT ON TABLE public.acquirers_tally TO till_night;
GRANT USAGE ON SEQUENCE public.acquirers_tally_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.acquirers_tally_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.auth_group TO till_staff;
GRANT USAGE ON SEQUENCE public.auth_group_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.auth_group_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.auth_group_permissions TO till_staff;
GRANT USAGE ON SEQUENCE public.auth_group_permissions_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.auth_group_permissions_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.auth_permission TO till_staff;
GRANT USAGE ON SEQUENCE public.auth_permission_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.auth_permission_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.axes_accessattempt TO till_staff;
GRANT USAGE ON SEQUENCE public.axes_accessattempt_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.axes_accessattempt_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.axes_accessattemptexpiration TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.axes_accessfailurelog TO till_staff;
GRANT USAGE ON SEQUENCE public.axes_accessfailurelog_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.axes_accessfailurelog_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.axes_accesslog TO till_staff;
GRANT USAGE ON SEQUENCE public.axes_accesslog_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.axes_accesslog_id_seq TO till_night;
GRANT SELECT ON TABLE public.core_lineage TO till_tenant;
GRANT SELECT,INSERT ON TABLE public.core_lineage TO till_staff;
GRANT SELECT ON TABLE public.core_lineage TO till_night;
GRANT USAGE ON SEQUENCE public.core_lineage_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.core_lineage_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.core_restriction TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.core_sentform TO till_staff;
GRANT SELECT ON TABLE public.corrections_correction TO till_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.corrections_correction TO till_staff;
GRANT SELECT ON TABLE public.corrections_correction TO till_night;
GRANT SELECT,INSERT ON TABLE public.disputes_attachment TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.disputes_attachment TO till_staff;
GRANT SELECT ON TABLE public.disputes_attachment TO till_night;
GRANT USAGE ON SEQUENCE public.disputes_attachment_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.disputes_attachment_id_seq TO till_night;
GRANT SELECT ON TABLE public.disputes_chargebackrate TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.disputes_chargebackrate TO till_staff;
GRANT SELECT ON TABLE public.disputes_chargebackrate TO till_night;
GRANT USAGE ON SEQUENCE public.disputes_chargebackrate_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.disputes_chargebackrate_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.disputes_dispute TO till_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.disputes_dispute TO till_staff;
GRANT SELECT ON TABLE public.disputes_dispute TO till_night;
GRANT SELECT,INSERT ON TABLE public.disputes_moneychange TO till_tenant;
GRANT SELECT,INSERT ON TABLE public.disputes_moneychange TO till_staff;
GRANT SELECT ON TABLE public.disputes_moneychange TO till_night;
GRANT USAGE ON SEQUENCE public.disputes_moneychange_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.disputes_moneychange_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.disputes_noticeboard TO till_staff;
GRANT SELECT ON TABLE public.disputes_noticeboard TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.django_admin_log TO till_staff;
GRANT USAGE ON SEQUENCE public.django_admin_log_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.django_admin_log_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.django_celery_beat_clockedschedule TO till_staff;
GRANT USAGE ON SEQUENCE public.django_celery_beat_clockedschedule_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.django_celery_beat_clockedschedule_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.django_celery_beat_crontabschedule TO till_staff;
GRANT USAGE ON SEQUENCE public.django_celery_beat_crontabschedule_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.django_celery_beat_crontabschedule_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.django_celery_beat_intervalschedule TO till_staff;
GRANT USAGE ON SEQUENCE public.django_celery_beat_intervalschedule_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.django_celery_beat_intervalschedule_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.django_celery_beat_periodictask TO till_staff;
GRANT USAGE ON SEQUENCE public.django_celery_beat_periodictask_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.django_celery_beat_periodictask_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.django_celery_beat_periodictasks TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.django_celery_beat_solarschedule TO till_staff;
GRANT USAGE ON SEQUENCE public.django_celery_beat_solarschedule_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.django_celery_beat_solarschedule_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.django_content_type TO till_staff;
GRANT USAGE ON SEQUENCE public.django_content_type_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.django_content_type_id_seq TO till_night;
GRANT SELECT ON TABLE public.django_migrations TO till_staff;
GRANT USAGE ON SEQUENCE public.django_migrations_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.django_migrations_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.django_session TO till_staff;
GRANT USAGE ON SEQUENCE public.exception_numbers TO till_tenant;
GRANT USAGE ON SEQUENCE public.exception_numbers TO till_staff;
GRANT USAGE ON SEQUENCE public.exception_numbers TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_bankaccount TO till_staff;
GRANT SELECT,UPDATE ON TABLE public.funding_bankaccount TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_bankentry TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_bankentry TO till_night;
GRANT SELECT ON TABLE public.funding_deposit TO till_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_deposit TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_deposit TO till_night;
GRANT SELECT ON TABLE public.funding_deposititem TO till_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_deposititem TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_deposititem TO till_night;
GRANT USAGE ON SEQUENCE public.funding_deposititem_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.funding_deposititem_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_expectation TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_expectation TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_payout TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_payout TO till_night;
GRANT USAGE ON SEQUENCE public.funding_payout_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.funding_payout_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.funding_payoutbank TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.funding_payoutbank TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_payoutbankchange TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_payoutbankchange TO till_night;
GRANT USAGE ON SEQUENCE public.funding_payoutbankchange_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.funding_payoutbankchange_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_payoutfile TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_payoutfile TO till_night;
GRANT SELECT,INSERT ON TABLE public.funding_replacedday TO till_staff;
GRANT SELECT,INSERT ON TABLE public.funding_replacedday TO till_night;
GRANT USAGE ON SEQUENCE public.funding_replacedday_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.funding_replacedday_id_seq TO till_night;
GRANT SELECT ON TABLE public.funding_reserve TO till_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_reserve TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.funding_reserve TO till_night;
GRANT SELECT,INSERT ON TABLE public.funding_returnfile TO till_staff;
GRANT SELECT,INSERT ON TABLE public.funding_returnfile TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.funding_statementaccount TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.funding_statementaccount TO till_night;
GRANT USAGE ON SEQUENCE public.funding_statementaccount_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.funding_statementaccount_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.funding_statementaccount_stores TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.funding_statementaccount_stores TO till_night;
GRANT USAGE ON SEQUENCE public.funding_statementaccount_stores_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.funding_statementaccount_stores_id_seq TO till_night;
GRANT SELECT,INSERT ON TABLE public.funding_statementfile TO till_staff;
GRANT SELECT,INSERT ON TABLE public.funding_statementfile TO till_night;
GRANT SELECT,INSERT ON TABLE public.funding_statementpage TO till_staff;
GRANT SELECT,INSERT ON TABLE public.funding_statementpage TO till_night;
GRANT USAGE ON SEQUENCE public.funding_statementpage_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.funding_statementpage_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.funding_terms TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.funding_terms TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.inbox_inboundevent TO till_staff;
GRANT SELECT ON TABLE public.ledger_daytotal TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.ledger_daytotal TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.ledger_daytotal TO till_night;
GRANT USAGE ON SEQUENCE public.ledger_daytotal_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.ledger_daytotal_id_seq TO till_night;
GRANT SELECT,INSERT ON TABLE public.ledger_entry TO till_tenant;
GRANT SELECT,INSERT ON TABLE public.ledger_entry TO till_staff;
GRANT SELECT,INSERT ON TABLE public.ledger_entry TO till_night;
GRANT USAGE ON SEQUENCE public.ledger_entry_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.ledger_entry_id_seq TO till_night;
GRANT SELECT,INSERT ON TABLE public.ledger_journal TO till_tenant;
GRANT SELECT,INSERT ON TABLE public.ledger_journal TO till_staff;
GRANT SELECT,INSERT ON TABLE public.ledger_journal TO till_night;
GRANT SELECT,INSERT ON TABLE public.ledger_periodlock TO till_staff;
GRANT SELECT,INSERT ON TABLE public.ledger_periodlock TO till_night;
GRANT USAGE ON SEQUENCE public.ledger_periodlock_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.ledger_periodlock_id_seq TO till_night;
GRANT SELECT ON TABLE public.ledger_reversal TO till_tenant;
GRANT SELECT,INSERT ON TABLE public.ledger_reversal TO till_staff;
GRANT SELECT,INSERT ON TABLE public.ledger_reversal TO till_night;
GRANT SELECT ON TABLE public.ledger_totalsmark TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.ledger_totalsmark TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.ledger_totalsmark TO till_night;
GRANT USAGE ON SEQUENCE public.ledger_totalsmark_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.ledger_totalsmark_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.ledger_unfundedjournal TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.ledger_unfundedjournal TO till_night;
GRANT USAGE ON SEQUENCE public.ledger_unfundedjournal_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.ledger_unfundedjournal_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.merchants_accessnotice TO till_staff;
GRANT USAGE ON SEQUENCE public.merchants_accessnotice_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.merchants_accessnotice_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.merchants_apikey TO till_staff;
GRANT SELECT ON TABLE public.merchants_feeplan TO till_tenant;
GRANT SELECT,INSERT ON TABLE public.merchants_feeplan TO till_staff;
GRANT SELECT ON TABLE public.merchants_feeplan TO till_night;
GRANT USAGE ON SEQUENCE public.merchants_feeplan_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.merchants_feeplan_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.merchants_membership TO till_staff;
GRANT USAGE ON SEQUENCE public.merchants_membership_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.merchants_membership_id_seq TO till_night;
GRANT SELECT ON TABLE public.merchants_merchant TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.merchants_merchant TO till_staff;
GRANT SELECT ON TABLE public.merchants_merchant TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.merchants_organisation TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.merchants_secondfactor TO till_staff;
GRANT USAGE ON SEQUENCE public.merchants_secondfactor_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.merchants_secondfactor_id_seq TO till_night;
GRANT SELECT ON TABLE public.merchants_terminal TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.merchants_terminal TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.merchants_user TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.merchants_user_groups TO till_staff;
GRANT USAGE ON SEQUENCE public.merchants_user_groups_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.merchants_user_groups_id_seq TO till_night;
GRANT USAGE ON SEQUENCE public.merchants_user_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.merchants_user_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.merchants_user_user_permissions TO till_staff;
GRANT USAGE ON SEQUENCE public.merchants_user_user_permissions_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.merchants_user_user_permissions_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.operations_auditrun TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.operations_auditrun TO till_night;
GRANT USAGE ON SEQUENCE public.operations_auditrun_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.operations_auditrun_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.operations_gap TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.operations_gap TO till_night;
GRANT USAGE ON SEQUENCE public.operations_gap_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.operations_gap_id_seq TO till_night;
GRANT SELECT,INSERT ON TABLE public.operations_gapreport TO till_staff;
GRANT SELECT,INSERT ON TABLE public.operations_gapreport TO till_night;
GRANT USAGE ON SEQUENCE public.operations_gapreport_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.operations_gapreport_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.operations_heartbeat TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.operations_heartbeat TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.operations_pulse TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.operations_pulse TO till_night;
GRANT USAGE ON SEQUENCE public.operations_pulse_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.operations_pulse_id_seq TO till_night;
GRANT SELECT ON TABLE public.payments_acquirerrecord TO till_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.payments_acquirerrecord TO till_staff;
GRANT SELECT ON TABLE public.payments_acquirerrecord TO till_night;
GRANT UPDATE(repeated_at) ON TABLE public.payments_acquirerrecord TO till_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.payments_attempt TO till_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.payments_attempt TO till_staff;
GRANT SELECT ON TABLE public.payments_attempt TO till_night;
GRANT SELECT,INSERT ON TABLE public.payments_bankreference TO till_tenant;
GRANT SELECT,INSERT ON TABLE public.payments_bankreference TO till_staff;
GRANT SELECT ON TABLE public.payments_bankreference TO till_night;
GRANT USAGE ON SEQUENCE public.payments_bankreference_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.payments_bankreference_id_seq TO till_night;
GRANT SELECT ON TABLE public.payments_blockedtoken TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.payments_blockedtoken TO till_staff;
GRANT SELECT ON TABLE public.payments_blockedtoken TO till_night;
GRANT USAGE ON SEQUENCE public.payments_blockedtoken_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.payments_blockedtoken_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.payments_keyedrequest TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.payments_keyedrequest TO till_staff;
GRANT SELECT ON TABLE public.payments_keyedrequest TO till_night;
GRANT SELECT,INSERT ON TABLE public.payments_move TO till_tenant;
GRANT SELECT,INSERT ON TABLE public.payments_move TO till_staff;
GRANT SELECT,INSERT ON TABLE public.payments_move TO till_night;
GRANT USAGE ON SEQUENCE public.payments_move_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.payments_move_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.payments_payment TO till_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.payments_payment TO till_staff;
GRANT SELECT,UPDATE ON TABLE public.payments_payment TO till_night;
GRANT SELECT ON TABLE public.payments_prunedkey TO till_tenant;
GRANT SELECT,INSERT ON TABLE public.payments_prunedkey TO till_staff;
GRANT SELECT ON TABLE public.payments_prunedkey TO till_night;
GRANT USAGE ON SEQUENCE public.payments_prunedkey_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.payments_prunedkey_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.payments_refund TO till_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.payments_refund TO till_staff;
GRANT SELECT,UPDATE ON TABLE public.payments_refund TO till_night;
GRANT SELECT,INSERT ON TABLE public.payments_riskdecision TO till_tenant;
GRANT SELECT,INSERT ON TABLE public.payments_riskdecision TO till_staff;
GRANT SELECT ON TABLE public.payments_riskdecision TO till_night;
GRANT USAGE ON SEQUENCE public.payments_riskdecision_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.payments_riskdecision_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_adjustment TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_adjustment TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.settlement_batch TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.settlement_batch TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.settlement_channel TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.settlement_channel TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.settlement_filing TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.settlement_filing TO till_night;
GRANT USAGE ON SEQUENCE public.settlement_filing_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.settlement_filing_id_seq TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.settlement_inbox TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.settlement_inbox TO till_night;
GRANT SELECT ON TABLE public.settlement_line TO till_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_line TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_line TO till_night;
GRANT USAGE ON SEQUENCE public.settlement_line_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.settlement_line_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_manifest TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_manifest TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_part TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_part TO till_night;
GRANT SELECT,INSERT ON TABLE public.settlement_realignment TO till_staff;
GRANT SELECT,INSERT ON TABLE public.settlement_realignment TO till_night;
GRANT USAGE ON SEQUENCE public.settlement_realignment_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.settlement_realignment_id_seq TO till_night;
GRANT SELECT ON TABLE public.settlement_reopening TO till_tenant;
GRANT SELECT,INSERT ON TABLE public.settlement_reopening TO till_staff;
GRANT SELECT,INSERT ON TABLE public.settlement_reopening TO till_night;
GRANT USAGE ON SEQUENCE public.settlement_reopening_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.settlement_reopening_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_resultfile TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_resultfile TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.settlement_run TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.settlement_run TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_strayline TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_strayline TO till_night;
GRANT USAGE ON SEQUENCE public.settlement_strayline_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.settlement_strayline_id_seq TO till_night;
GRANT SELECT,INSERT ON TABLE public.settlement_waiver TO till_staff;
GRANT SELECT,INSERT ON TABLE public.settlement_waiver TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_writeoff TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.settlement_writeoff TO till_night;
GRANT USAGE ON SEQUENCE public.trace_numbers TO till_tenant;
GRANT USAGE,UPDATE ON SEQUENCE public.trace_numbers TO till_staff;
GRANT USAGE ON SEQUENCE public.trace_numbers TO till_night;
GRANT SELECT,UPDATE ON TABLE public.webhooks_delivery TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.webhooks_delivery TO till_staff;
GRANT USAGE ON SEQUENCE public.webhooks_delivery_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.webhooks_delivery_id_seq TO till_night;
GRANT SELECT ON TABLE public.webhooks_deliveryattempt TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.webhooks_deliveryattempt TO till_staff;
GRANT USAGE ON SEQUENCE public.webhooks_deliveryattempt_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.webhooks_deliveryattempt_id_seq TO till_night;
GRANT SELECT,INSERT,UPDATE ON TABLE public.webhooks_endpoint TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.webhooks_endpoint TO till_staff;
GRANT SELECT,INSERT ON TABLE public.webhooks_event TO till_tenant;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.webhooks_event TO till_staff;
GRANT SELECT,INSERT ON TABLE public.webhooks_event TO till_night;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.worklist_alert TO till_staff;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.worklist_alert TO till_night;
GRANT SELECT,INSERT ON TABLE public.worklist_note TO till_staff;
GRANT SELECT,INSERT ON TABLE public.worklist_note TO till_night;
GRANT USAGE ON SEQUENCE public.worklist_note_id_seq TO till_staff;
GRANT USAGE ON SEQUENCE public.worklist_note_id_seq TO till_night;
GRANT SELECT,INSERT ON TABLE public.worklist_workexception TO till_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.worklist_workexception TO till_staff;
GRANT SELECT,INSERT,UPDATE ON TABLE public.worklist_workexception TO till_night;
INSERT INTO public.django_migrations (app, name, applied) VALUES
    ('acquirers', '0001_initial', now()),
    ('acquirers', '0002_initial', now()),
    ('acquirers', '0003_readers', now()),
    ('acquirers', '0004_token_formats', now()),
    ('acquirers', '0005_restores', now()),
    ('admin', '0001_initial', now()),
    ('admin', '0002_logentry_remove_auto_add', now()),
    ('admin', '0003_logentry_add_action_flag_choices', now()),
    ('auth', '0001_initial', now()),
    ('auth', '0002_alter_permission_name_max_length', now()),
    ('auth', '0003_alter_user_email_max_length', now()),
    ('auth', '0004_alter_user_username_opts', now()),
    ('auth', '0005_alter_user_last_login_null', now()),
    ('auth', '0006_require_contenttypes_0002', now()),
    ('auth', '0007_alter_validators_add_error_messages', now()),
    ('auth', '0008_alter_user_username_max_length', now()),
    ('auth', '0009_alter_user_last_name_max_length', now()),
    ('auth', '0010_alter_group_name_max_length', now()),
    ('auth', '0011_update_proxy_permissions', now()),
    ('auth', '0012_alter_user_first_name_max_length', now()),
    ('axes', '0001_initial', now()),
    ('axes', '0002_auto_20151217_2044', now()),
    ('axes', '0003_auto_20160322_0929', now()),
    ('axes', '0004_auto_20181024_1538', now()),
    ('axes', '0005_remove_accessattempt_trusted', now()),
    ('axes', '0006_remove_accesslog_trusted', now()),
    ('axes', '0007_alter_accessattempt_unique_together', now()),
    ('axes', '0008_accessfailurelog', now()),
    ('axes', '0009_add_session_hash', now()),
    ('axes', '0010_accessattemptexpiration', now()),
    ('contenttypes', '0001_initial', now()),
    ('contenttypes', '0002_remove_content_type_name', now()),
    ('core', '0001_tenant_role', now()),
    ('core', '0002_initial', now()),
    ('core', '0003_require_one_row', now()),
    ('core', '0004_restores', now()),
    ('corrections', '0001_initial', now()),
    ('disputes', '0001_initial', now()),
    ('disputes', '0002_initial', now()),
    ('disputes', '0003_connector_desks', now()),
    ('disputes', '0004_money_changes', now()),
    ('disputes', '0005_reviews_and_evidence', now()),
    ('django_celery_beat', '0001_initial', now()),
    ('django_celery_beat', '0002_auto_20161118_0346', now()),
    ('django_celery_beat', '0003_auto_20161209_0049', now()),
    ('django_celery_beat', '0004_auto_20170221_0000', now()),
    ('django_celery_beat', '0005_add_solarschedule_events_choices', now()),
    ('django_celery_beat', '0006_auto_20180210_1226', now()),
    ('django_celery_beat', '0006_auto_20180322_0932', now()),
    ('django_celery_beat', '0006_periodictask_priority', now()),
    ('django_celery_beat', '0007_auto_20180521_0826', now()),
    ('django_celery_beat', '0008_auto_20180914_1922', now()),
    ('django_celery_beat', '0009_periodictask_headers', now()),
    ('django_celery_beat', '0010_auto_20190429_0326', now()),
    ('django_celery_beat', '0011_auto_20190508_0153', now()),
    ('django_celery_beat', '0012_periodictask_expire_seconds', now()),
    ('django_celery_beat', '0013_auto_20200609_0727', now()),
    ('django_celery_beat', '0014_remove_clockedschedule_enabled', now()),
    ('django_celery_beat', '0015_edit_solarschedule_events_choices', now()),
    ('django_celery_beat', '0016_alter_crontabschedule_timezone', now()),
    ('django_celery_beat', '0017_alter_crontabschedule_month_of_year', now()),
    ('django_celery_beat', '0018_improve_crontab_helptext', now()),
    ('django_celery_beat', '0019_alter_periodictasks_options', now()),
    ('funding', '0001_initial', now()),
    ('funding', '0002_initial', now()),
    ('funding', '0003_payout_reports', now()),
    ('funding', '0004_confirmed_by', now()),
    ('funding', '0005_reopening_and_reversals', now()),
    ('funding', '0006_may_have_left', now()),
    ('funding', '0007_final_amounts', now()),
    ('funding', '0008_final_dates', now()),
    ('funding', '0009_doubted_receipts', now()),
    ('funding', '0010_reserve_terms', now()),
    ('funding', '0011_disputed_movements_and_reserves', now()),
    ('funding', '0012_statement_pages', now()),
    ('funding', '0013_replaced_days', now()),
    ('funding', '0014_debits_as_receipts', now()),
    ('funding', '0015_imported_replaced_days', now()),
    ('funding', '0016_fee_booked_at', now()),
    ('funding', '0017_entries_taken_back', now()),
    ('inbox', '0001_initial', now()),
    ('ledger', '0001_initial', now()),
    ('ledger', '0002_initial', now()),
    ('ledger', '0003_payout_reports', now()),
    ('ledger', '0004_reopening_and_reversals', now()),
    ('merchants', '0001_initial', now()),
    ('merchants', '0002_fee_plan_time', now()),
    ('merchants', '0003_who_gave_access', now()),
    ('merchants', '0004_labels', now()),
    ('operations', '0001_initial', now()),
    ('operations', '0002_audit_runs', now()),
    ('operations', '0003_restores', now()),
    ('payments', '0001_initial', now()),
    ('payments', '0002_checkouts', now()),
    ('payments', '0003_reopening', now()),
    ('payments', '0004_brakes_and_references', now()),
    ('payments', '0005_final_amounts', now()),
    ('payments', '0006_stopped_sends', now()),
    ('payments', '0007_short_refunds', now()),
    ('payments', '0008_pruned_keys', now()),
    ('payments', '0009_remakes', now()),
    ('payments', '0010_remade_outside_captures', now()),
    ('payments', '0011_cancel_asked', now()),
    ('payments', '0012_replaceable_refunds', now()),
    ('payments', '0013_late_confirmations', now()),
    ('payments', '0014_cancel_asked_help', now()),
    ('payments', '0015_disputed_extra', now()),
    ('payments', '0016_labels', now()),
    ('payments', '0017_restores', now()),
    ('sessions', '0001_initial', now()),
    ('settlement', '0001_initial', now()),
    ('settlement', '0002_payout_reports', now()),
    ('settlement', '0003_repeated_rows', now()),
    ('settlement', '0004_reopening_and_reversals', now()),
    ('settlement', '0005_may_have_left', now()),
    ('settlement', '0006_waivers', now()),
    ('settlement', '0007_final_amounts', now()),
    ('settlement', '0008_short_refunds_and_unbooked_rows', now()),
    ('settlement', '0009_remakes', now()),
    ('settlement', '0010_returned_differences', now()),
    ('settlement', '0011_header_fees', now()),
    ('settlement', '0012_unanswered_calls', now()),
    ('settlement', '0013_failed_and_replaceable_refunds', now()),
    ('settlement', '0014_lines_matched_anew', now()),
    ('settlement', '0015_rejected_amounts', now()),
    ('settlement', '0016_realignments', now()),
    ('settlement', '0017_restored_postings', now()),
    ('settlement', '0018_labels', now()),
    ('webhooks', '0001_initial', now()),
    ('webhooks', '0002_checkouts', now()),
    ('webhooks', '0003_reopened_events', now()),
    ('webhooks', '0004_short_refunds', now()),
    ('worklist', '0001_initial', now()),
    ('worklist', '0002_exception_rounds', now()),
    ('worklist', '0003_amount_posted', now()),
    ('worklist', '0004_exception_numbers', now()),
    ('worklist', '0005_resolved_by_till', now()),
    ('worklist', '0006_number_is_final', now());
