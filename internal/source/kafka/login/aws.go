package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/twmb/franz-go/pkg/sasl"
	msk "github.com/twmb/franz-go/pkg/sasl/aws"
)

// mskIAM logs in with whatever credentials the AWS SDK finds, and renews them.
func mskIAM(options jaas) (sasl.Mechanism, error) {
	identity, err := awsIdentity(options)
	if err != nil {
		return nil, err
	}
	return msk.ManagedStreamingIAM(identity), nil
}

func awsIdentity(options jaas, more ...func(*config.LoadOptions) error) (func(context.Context) (msk.Auth, error), error) {
	found, err := config.LoadDefaultConfig(context.Background(), append(more,
		config.WithSharedConfigProfile(options["awsProfileName"]),
		config.WithRegion(options["awsStsRegion"]),
		config.WithDefaultRegion("aws-global"), // as in Java; a profile's role and a web identity need it too
	)...)
	if err != nil {
		return nil, fmt.Errorf("cannot load AWS's settings: %w", err)
	}
	provider := found.Credentials
	if options["awsRoleArn"] != "" {
		provider = assumeRole(found, options)
	}
	return func(ctx context.Context) (msk.Auth, error) {
		c, err := provider.Retrieve(ctx)
		if err != nil {
			return msk.Auth{}, awsFailure(err)
		}
		return msk.Auth{AccessKey: c.AccessKeyID, SecretKey: c.SecretAccessKey, SessionToken: c.SessionToken, UserAgent: "foghorn"}, nil
	}, nil
}

func assumeRole(caller aws.Config, options jaas) aws.CredentialsProvider {
	id, secret := options["awsRoleAccessKeyId"], options["awsRoleSecretAccessKey"]
	if id != "" && secret != "" {
		caller.Credentials = credentials.NewStaticCredentialsProvider(id, secret, options["awsRoleSessionToken"])
	}
	return aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(caller), options["awsRoleArn"], func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = cmp.Or(options["awsRoleSessionName"], "foghorn")
		if id := options["awsRoleExternalId"]; id != "" {
			o.ExternalID = &id
		}
	}))
}

// awsRefusal is an answer of one of AWS's services.
type awsRefusal interface {
	error
	ErrorCode() string
}

// awsFailure gives only a refusal's code, since its message may echo what was sent.
func awsFailure(err error) error {
	if refused, ok := errors.AsType[awsRefusal](err); ok {
		return fmt.Errorf("AWS refused to give credentials (%s). Check awsRoleArn, awsRoleExternalId, the role's trust policy, and the credentials that assume it", refused.ErrorCode())
	}
	return fmt.Errorf("no AWS credentials were found in the environment, a profile or a role (%s)", err.Error())
}
